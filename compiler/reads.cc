#include "weft/compiler/reads.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::OpKind;

// How the index of a node relates to the index of the root that it is read for.
enum class Access : uint8_t { kSameElement, kSameRow, kOther };

Access OperandAccess(const ir::Graph& graph, const Group& group, NodeId id, Access access) {
  const ir::Node& node = graph[id];
  if (KindOf(node.op) == OpKind::kElementwise) return access;
  // A row kernel has finished its reductions of a row before it stores any of it.
  if (KindOf(graph[group.anchor()].op) == OpKind::kReduce &&
      std::ranges::count(group.members, id) > 0) {
    if (node.op == ir::Op::kBroadcast && access == Access::kSameElement) return Access::kSameRow;
    if (KindOf(node.op) == OpKind::kReduce && access == Access::kSameRow)
      return Access::kSameElement;
  }
  return Access::kOther;
}

}  // namespace

bool IsOutput(const ir::Graph& graph, NodeId id) {
  return std::ranges::count(graph.outputs(), id, &ir::Output::node) > 0;
}

std::vector<Read> ReadsOf(const Context& context, const Group& group) {
  const ir::Graph& graph = context.graph;
  const NodeId root = group.root();
  std::map<NodeId, bool> only_same_element;
  std::set<std::pair<NodeId, Access>> seen;
  std::vector<std::pair<NodeId, Access>> pending = {{root, Access::kSameElement}};
  while (!pending.empty()) {
    const auto [id, access] = pending.back();
    pending.pop_back();
    if (!seen.emplace(id, access).second || graph[id].op == ir::Op::kInput ||
        graph[id].op == ir::Op::kConst)
      continue;
    if (id != root && context.stored[id]) {
      only_same_element.emplace(id, true).first->second &= access == Access::kSameElement;
      continue;
    }
    for (const NodeId operand : graph[id].operands)
      pending.emplace_back(operand, OperandAccess(graph, group, id, access));
  }
  std::vector<Read> reads;
  for (const auto& [id, same] : only_same_element) {
    reads.push_back({id, same && graph[id].type == graph[root].type &&
                             context.layouts[id] == context.layouts[root] && !IsOutput(graph, id) &&
                             !IsOutput(graph, root)});
  }
  return reads;
}

}  // namespace weft::compiler
