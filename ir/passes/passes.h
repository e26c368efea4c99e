// Passes that make a graph simpler and leave its results the same.
#pragma once

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// Each pass also restates every shape under the graph's final facts. Inputs and checks always stay.
using Pass = absl::StatusOr<Graph> (*)(const Graph&);

absl::StatusOr<Graph> FoldConstants(const Graph& graph);
// Turns arithmetic on shapes into expressions, so that it launches nothing.
absl::StatusOr<Graph> FoldShapes(const Graph& graph);
// Merges chains of views, and drops views, casts and reductions that do nothing.
absl::StatusOr<Graph> FoldViews(const Graph& graph);
absl::StatusOr<Graph> EliminateCommonSubexpressions(const Graph& graph);
absl::StatusOr<Graph> EliminateDeadCode(const Graph& graph);

// All of the above, in a good order. They refuse a graph with control ops, and this leaves it as it
// is: the compiler simplifies each of its regions.
absl::StatusOr<Graph> Simplify(const Graph& graph);

}  // namespace weft::ir
