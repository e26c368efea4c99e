// The decoder of examples/decoder.h, as an exporter would write it.
#pragma once

#include "examples/decoder.h"
#include "weft/testing/onnx_model.h"

namespace weft {

// Its cache has the usual names, and its logits are its second output.
OnnxModel OnnxDecoder(const example::Decoder& decoder);

}  // namespace weft
