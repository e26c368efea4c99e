// The frame that passes are written in: a graph is rebuilt node by node.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// Gets a node whose operands are in `target`; adds what it likes, and returns what stands for it.
using Rule = absl::FunctionRef<absl::StatusOr<NodeId>(Graph& target, Node node)>;

// Applies `rule` to each node, inputs aside, that an output depends on.
absl::StatusOr<Graph> Rewrite(const Graph& graph, Rule rule);

// Simplify, for a caller that is done with `graph`. Each constant is let go once all that reads it
// has been folded, so that weights are not held twice.
absl::StatusOr<Graph> SimplifyOwned(Graph graph);

// The same as Rewrite, for a rule that also gets the node's number in `graph`, and what stands for
// each earlier one.
absl::StatusOr<Graph> RewriteKnowingSource(
    const Graph& graph,
    absl::FunctionRef<absl::StatusOr<NodeId>(Graph& target, Node node, NodeId id,
                                             const std::vector<NodeId>& mapped)>
        rule);

}  // namespace weft::ir
