// Turns 3x3 convolutions into Winograd's form where that pays.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/target/profile.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// A convolution whose `rounding` allows it becomes a transform, a batched product with weights that
// are transformed here, and a transform back. With weights that are halves only tiles of 2 are
// used, since those of 4 magnify rounding. What lies between the transforms stays float, since they
// cancel large terms.
absl::StatusOr<ir::Graph> UseWinograd(ir::Graph graph, const Profile& profile);

}  // namespace weft::compiler
