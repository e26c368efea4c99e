#include "weft/compiler/quantised.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/fusion.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr int kMostOps = 48;
constexpr int kNoAxis = -1;

// The axis of the operand that is all of `axis` of the node.
int OperandAxis(const Node& node, const ir::Shape& operand, int axis) {
  if (node.op == Op::kTranspose) return static_cast<int>(node.ints("perm")[axis]);
  const absl::Span<const Expr> shape = node.type.shape;
  if (node.op != Op::kReshape) return operand[axis] == shape[axis] ? axis : kNoAxis;
  for (int i = 0; i < std::ssize(operand); ++i) {
    if (operand[i] == shape[axis] &&
        Product(absl::MakeSpan(operand).first(i)) == Product(shape.first(axis)))
      return i;
  }
  return kNoAxis;
}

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

std::vector<bool> FindQuantisedWeights(const ir::Graph& graph) {
  std::vector<bool> quantised(graph.size());
  std::vector<int> ops(graph.size(), 0);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool simple = IsSimpleView(node.op) || KindOf(node.op) == ir::OpKind::kElementwise;
    ops[id] = node.op == Op::kConst || node.op == Op::kIota ? 0 : simple ? 1 : kMostOps;
    bool any = node.op == Op::kConst && IsQuantised(node.type);
    for (const NodeId operand : node.operands) {
      ops[id] = std::min(kMostOps, ops[id] + ops[operand]);
      any |= quantised[operand];
    }
    quantised[id] = any && ops[id] < kMostOps;
  }
  return quantised;
}

void LayOutQuantisedWeights(const ir::Graph& graph, int64_t panel, std::vector<Layout>& layouts) {
  const std::vector<bool> quantised = FindQuantisedWeights(graph);
  for (const Node& product : graph.nodes()) {
    if (KindOf(product.op) != ir::OpKind::kContraction || !quantised[product.operands[1]]) continue;
    const bool is_conv = product.op == Op::kConv;
    const int rank = graph[product.operands[1]].type.rank();
    for (std::vector pending = {std::pair(product.operands[1], is_conv ? 0 : rank - 1)};
         !pending.empty();) {
      const auto [id, axis] = pending.back();
      pending.pop_back();
      for (const NodeId operand : graph[id].operands) {
        const int next = OperandAxis(graph[id], graph[operand].type.shape, axis);
        if (next != kNoAxis) pending.emplace_back(operand, next);
      }
      if (graph[id].op != Op::kConst || graph[id].value.dims()[axis] < panel) continue;
      Dims order = Layout::RowMajor(graph[id].type.rank()).order;
      std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
      // A convolution sums over the channels within each tap.
      if (is_conv && order.size() > 2)
        std::rotate(order.begin() + 1, order.begin() + 2, order.end());
      layouts[id] = {order, axis, panel};
    }
  }
}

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
