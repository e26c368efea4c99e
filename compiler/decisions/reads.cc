#include "weft/compiler/decisions/reads.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::OpKind;

// How the index of a node relates to the index of the root that it is read for.
enum class Access : uint8_t { kSameElement, kSameRow, kOther, kIndexed };

Access OperandAccess(const ir::Graph& graph, const Group& group, NodeId id, Access access) {
  const ir::Node& node = graph[id];
  if (KindOf(node.op) == OpKind::kElementwise || access == Access::kIndexed) return access;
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

std::vector<Read> ReadsOf(const Context& context, const Group& group) {
  const ir::Graph& graph = context.graph;
  const NodeId root = group.root();
  const ir::Node& anchor = graph[group.anchor()];
  // A product packs its constant weights even if they are uniform.
  const bool has_weights =
      KindOf(anchor.op) == OpKind::kContraction && graph[anchor.operands[1]].op == ir::Op::kConst;
  std::map<NodeId, std::set<Access>> seen;
  std::vector<std::pair<NodeId, Access>> pending = {{root, Access::kSameElement}};
  const auto is_loaded = [&](NodeId id) {
    return id != root && (context.stored[id] || (has_weights && id == anchor.operands[1]));
  };
  while (!pending.empty()) {
    const auto [id, access] = pending.back();
    pending.pop_back();
    if (!seen[id].insert(access).second || is_loaded(id)) continue;
    for (size_t i = 0; i < graph[id].operands.size(); ++i) {
      const bool indexed =
          (graph[id].op == ir::Op::kGather && i == 0) || graph[id].op == ir::Op::kDequantise ||
          graph[id].op == ir::Op::kScatter || KindOf(graph[id].op) == OpKind::kSort;
      pending.emplace_back(graph[id].operands[i],
                           indexed ? Access::kIndexed : OperandAccess(graph, group, id, access));
    }
  }
  const auto is_activation = [&](NodeId id) {
    return graph[id].op != ir::Op::kInput && graph[id].op != ir::Op::kConst && !IsOutput(graph, id);
  };
  std::vector<Read> reads;
  for (const auto& [id, accesses] : seen) {
    if (!is_loaded(id)) continue;
    const bool alike =
        graph[id].type == graph[root].type && context.layouts[id] == context.layouts[root];
    reads.push_back({id,
                     accesses == std::set{Access::kSameElement} && alike && is_activation(id) &&
                         is_activation(root),
                     accesses.contains(Access::kIndexed) || WritesInPlace(graph[id])});
  }
  return reads;
}

}  // namespace weft::compiler
