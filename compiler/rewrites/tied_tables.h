// Stores a float table once, where it is both looked up and multiplied by.
#pragma once

#include <set>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// A gather from a matrix whose transpose is a product's weights reads those weights instead. It is
// for a simplified graph, in which the transpose has been folded.
absl::StatusOr<ir::Graph> ShareTiedTables(ir::Graph graph);

// The constants that a gather reads transposed.
std::set<ir::NodeId> TiedTables(const ir::Graph& graph);

}  // namespace weft::compiler
