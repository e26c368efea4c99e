// An input has its channels first, where a processor's windows and products would meet a cache line
// for each. One that has many is copied once, into the layout of the other activations.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/target/profile.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// The copies are casts that change nothing, so the graph must not be simplified afterwards.
absl::StatusOr<ir::Graph> CopyInputsChannelsLast(ir::Graph graph, const Profile& profile);

}  // namespace weft::compiler
