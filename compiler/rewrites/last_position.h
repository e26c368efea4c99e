// Cuts outputs down to what picking the next token needs.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// Each of the outputs in `last` keeps only the last index of axis 1, and so does every node that
// serves those alone, position by position. Each in `argmax` then loses its last axis.
absl::StatusOr<ir::Graph> NarrowOutputs(const ir::Graph& graph,
                                        const std::vector<std::string>& last,
                                        const std::vector<std::string>& argmax);

}  // namespace weft::compiler
