#include "weft/compiler/rewrites/byte_products.h"

#include <algorithm>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::compiler {

namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

// Whether the node is an 8-bit integer, or a difference of two.
bool IsByte(const ir::Graph& graph, NodeId id, bool may_subtract = true) {
  while (IsSimpleView(graph[id].op)) id = graph[id].operands[0];
  const Node& node = graph[id];
  if (node.op == Op::kSub)
    return may_subtract && IsByte(graph, node.operands[0], false) &&
           IsByte(graph, node.operands[1], false);
  if (node.op == Op::kCast) return SizeOf(graph[node.operands[0]].type.dtype) == 1;
  return node.op == Op::kConst && std::ranges::all_of(node.value.ToDoubles(), [](double x) {
           return x >= -128 && x <= 255;
         });
}

}  // namespace

absl::StatusOr<ir::Graph> MultiplyBytesAsFloats(ir::Graph graph) {
  const auto applies = [](const ir::Graph& in, const Node& cast) {
    if (cast.op != Op::kCast || cast.type.dtype != DType::kF32) return false;
    const Node& product = in[cast.operands[0]];
    return KindOf(product.op) == ir::OpKind::kContraction && product.type.dtype == DType::kI32 &&
           std::ranges::all_of(product.operands, [&](NodeId id) { return IsByte(in, id); });
  };
  if (std::ranges::none_of(graph.nodes(), [&](const Node& node) { return applies(graph, node); }))
    return graph;
  const auto rule = [&](ir::Graph& target, Node node) -> absl::StatusOr<NodeId> {
    if (!applies(target, node)) return target.Add(std::move(node));
    Node product = target[node.operands[0]];
    for (NodeId& operand : product.operands) {
      WEFT_ASSIGN_OR_RETURN(operand, target.Add({.op = Op::kCast,
                                                 .operands = {operand},
                                                 .type = {DType::kF32},
                                                 .origin = product.origin,
                                                 .layer = product.layer}));
    }
    return target.Add(std::move(product));
  };
  WEFT_ASSIGN_OR_RETURN(graph, ir::Rewrite(graph, rule));
  return ir::SimplifyOwned(std::move(graph));
}

}  // namespace weft::compiler
