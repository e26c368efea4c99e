// Weights of a few bits in ONNX Runtime's layout, for its ops that have them.
#pragma once

#include <optional>

#include "weft/importer/call.h"

namespace weft::onnx {

// `bytes` has unsigned fields along its last axis. So has `zeros` if it is of integers; by default
// a zero is the middle of the fields' range.
Value DequantiseBytes(Value bytes, Value scales, std::optional<Value> zeros,
                      const ir::Quantisation& form);

}  // namespace weft::onnx
