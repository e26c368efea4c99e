#include "weft/ir/passes/rewrite.h"

#include <utility>

#include "weft/ir/graph_access.h"
#include "weft/support/status.h"

namespace weft::ir {

absl::StatusOr<Graph> Rewrite(const Graph& graph, Rule rule) {
  return RewriteKnowingSource(graph, [&](Graph& target, Node node, NodeId, const auto&) {
    return rule(target, std::move(node));
  });
}

absl::StatusOr<Graph> RewriteKnowingSource(
    const Graph& graph,
    absl::FunctionRef<absl::StatusOr<NodeId>(Graph&, Node, NodeId, const std::vector<NodeId>&)>
        rule) {
  std::vector<bool> live(graph.size(), false);
  for (const Output& output : graph.outputs()) live[output.node] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands) live[operand] = true;
  }
  WEFT_ASSIGN_OR_RETURN(Graph target, GraphAccess::CloneSignature(graph));
  std::vector<NodeId> mapped(graph.size(), -1);
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    mapped[graph.inputs()[i].node] = target.inputs()[i].node;
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id] || graph[id].op == Op::kInput) continue;
    Node node = graph[id];
    for (NodeId& operand : node.operands) operand = mapped[operand];
    WEFT_ASSIGN_OR_RETURN(mapped[id], rule(target, std::move(node), id, mapped));
  }
  for (const Output& output : graph.outputs()) target.AddOutput(output.name, mapped[output.node]);
  return target;
}

}  // namespace weft::ir
