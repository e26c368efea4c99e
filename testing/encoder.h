// A transformer encoder of any depth, with small weights, for benchmarks.
#pragma once

#include <cstdint>

#include "weft/ir/graph.h"

namespace weft {

// Its input is f32[batch, seq, 64]. The layers differ in width, as their kernels then do.
ir::Graph EncoderGraph(int64_t layers);

}  // namespace weft
