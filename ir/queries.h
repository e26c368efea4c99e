// Questions about how the nodes of a graph are connected.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// The nodes that `id` depends on, itself included, in order. It does not pass or list
// those for which `known` holds.
std::vector<NodeId> Ancestors(const Graph& graph, NodeId id, absl::FunctionRef<bool(NodeId)> known);

// How many elements a reduction folds into each of its result's.
Expr ReducedCount(const Graph& graph, const Node& reduction);

// For each node, the nodes that read it, once for each operand that it is.
std::vector<std::vector<NodeId>> Users(const Graph& graph);
// For each node, how many operands and outputs it is.
std::vector<int> CountUses(const Graph& graph);

// Whether the node is a scatter with the attribute `in_place`, which writes into its data. That is
// an input, which nothing else reads where the scatter writes.
bool WritesInPlace(const Node& node);

bool IsOutput(const Graph& graph, NodeId id);
// Whether each filter of a convolution reads one channel.
bool IsDepthwise(const Graph& graph, const Node& conv);

}  // namespace weft::ir
