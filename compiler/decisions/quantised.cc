#include "weft/compiler/decisions/quantised.h"

#include <algorithm>
#include <utility>

#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"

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

}  // namespace

std::vector<bool> FindQuantisedWeights(const ir::Graph& graph) {
  std::vector<bool> quantised(graph.size());
  std::vector<int> ops(graph.size(), 0);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool simple = IsSimpleView(node.op) || KindOf(node.op) == ir::OpKind::kElementwise ||
                        node.op == Op::kDequantise;
    ops[id] = node.op == Op::kConst || node.op == Op::kIota ? 0 : simple ? 1 : kMostOps;
    bool any = node.op == Op::kDequantise || (node.op == Op::kConst && IsQuantised(node.type));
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

}  // namespace weft::compiler
