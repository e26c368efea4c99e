// What the ops on quantised tensors are made of.
#pragma once

#include <vector>

#include "weft/importer/call.h"

namespace weft::onnx {

// A scale or zero point for all of `x`, for each position along `axis`, or for each block of them.
Value Spread(Value parameter, Value x, int64_t axis, int64_t block = 0);
// Input `i` less its zero point, if that is given.
Value Centred(const Call& call, int i, int zero, DType dtype, int64_t axis, int64_t block = 0);
// Rounds, adds the zero point, and saturates.
Value Quantised(Value scaled, Value zero, DType dtype);
// As DynamicQuantizeLinear: the values, their scale and their zero point.
std::vector<Value> QuantiseByRange(Value x);
// What is left of `x` after that, in floats.
Value ThroughBytes(Value x);

}  // namespace weft::onnx
