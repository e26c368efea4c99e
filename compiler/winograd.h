// Turns 3x3 convolutions into Winograd's form where that pays.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/profile.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// A convolution becomes a transform, a batched product with weights that are transformed here, and
// a transform back. With `half_weights` only tiles of 2 are used, since those of 4 magnify
// rounding.
absl::StatusOr<ir::Graph> UseWinograd(ir::Graph graph, const Profile& profile, bool half_weights);

}  // namespace weft::compiler
