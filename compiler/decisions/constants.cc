#include "weft/compiler/decisions/constants.h"

#include <algorithm>

#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/decisions/quantised.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {

using ir::NodeId;

std::vector<NodeId> CostlyConstants(const ir::Graph& graph) {
  const std::vector<bool> quantised = FindQuantisedWeights(graph);
  std::vector<bool> constant(graph.size());
  std::vector<bool> costly(graph.size());  // It or something that it is made of.
  bool any = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    const auto is_fixed = [](const auto& attr) { return ir::StaticDims(attr.second).has_value(); };
    constant[id] = ir::GraphAccess::IsStatic(graph, id) && !quantised[id] &&
                   ir::StaticDims(node.type.shape) && std::ranges::all_of(node.attrs, is_fixed) &&
                   std::ranges::all_of(node.operands, [&](NodeId x) { return constant[x]; });
    costly[id] = IsAnchor(node.op) || IsSlow(node.op) ||
                 std::ranges::any_of(node.operands, [&](NodeId x) { return costly[x]; });
    any |= constant[id] && node.op != ir::Op::kConst && !IsSimpleView(node.op);
  }
  if (!any) return {};

  const std::vector<bool> stored = Fuse(graph, quantised).stored;
  std::vector<bool> needed(graph.size());
  for (const ir::Output& output : graph.outputs()) needed[output.node] = true;
  std::vector<NodeId> chosen;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    const ir::Node& node = graph[id];
    // An output has to be written in any case.
    if (constant[id] && node.op != ir::Op::kConst && Product(node.type.shape) != 0 &&
        (IsSlow(node.op) || IsAnchor(node.op) ||
         (stored[id] && (costly[id] || !IsOutput(graph, id))))) {
      chosen.push_back(id);
      continue;
    }
    for (const NodeId operand : node.operands) needed[operand] = true;
  }
  std::ranges::reverse(chosen);
  return chosen;
}

}  // namespace weft::compiler
