#include "weft/ir/queries.h"

#include <algorithm>
#include <set>

namespace weft::ir {

std::vector<NodeId> Ancestors(const Graph& graph, NodeId id,
                              absl::FunctionRef<bool(NodeId)> known) {
  std::set<NodeId> found;
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    if (known(next) || !found.insert(next).second) continue;
    pending.insert(pending.end(), graph[next].operands.begin(), graph[next].operands.end());
  }
  return {found.begin(), found.end()};
}

Expr ReducedCount(const Graph& graph, const Node& reduction) {
  Expr count = 1;
  for (const int64_t axis : reduction.ints("axes"))
    count = count * graph[reduction.operands[0]].type.shape[axis];
  return count;
}

std::vector<std::vector<NodeId>> Users(const Graph& graph) {
  std::vector<std::vector<NodeId>> users(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) users[operand].push_back(id);
  }
  return users;
}

std::vector<int> CountUses(const Graph& graph) {
  std::vector<int> uses(graph.size(), 0);
  for (const Node& node : graph.nodes()) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  for (const Output& output : graph.outputs()) ++uses[output.node];
  return uses;
}

bool WritesInPlace(const Node& node) {
  return node.op == Op::kScatter && node.attrs.contains("in_place");
}

bool IsOutput(const Graph& graph, NodeId id) {
  return std::ranges::count(graph.outputs(), id, &Output::node) > 0;
}

bool IsDepthwise(const Graph& graph, const Node& conv) {
  return conv.ints("groups")[0] > 1 && graph[conv.operands[1]].type.shape[1] == 1;
}

}  // namespace weft::ir
