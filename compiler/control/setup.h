// Moves constants out of regions, into one graph that runs at load.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/program/program.h"

namespace weft::compiler {

// Adds `constants`, nodes that depend on no input and no dim, to the outputs of `setup`. Returns
// `region` with one more input in place of each.
absl::StatusOr<ir::Graph> MoveToSetup(const ir::Graph& region,
                                      const std::vector<ir::NodeId>& constants, ir::Graph& setup);

// Turns the last `count` inputs of a compiled region into the weights that the setup's outputs from
// number `first` on are.
void TakeFromSetup(Region& region, int first, int count);

}  // namespace weft::compiler
