// The frame that passes are written in: a graph is rebuilt node by node.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// Gets a node whose operands are in `target`; adds what it likes, and returns what stands for it.
using Rule = absl::FunctionRef<absl::StatusOr<NodeId>(Graph& target, Node node)>;

// Applies `rule` to each node, inputs aside, that an output depends on.
absl::StatusOr<Graph> Rewrite(const Graph& graph, Rule rule);

}  // namespace weft::ir
