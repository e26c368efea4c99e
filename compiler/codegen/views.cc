#include "weft/compiler/codegen/views.h"

#include <algorithm>

#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::Op;
using ir::Shape;

std::vector<Expr> Part(const std::vector<Expr>& list, size_t begin, size_t end) {
  return {list.begin() + static_cast<ptrdiff_t>(begin), list.begin() + static_cast<ptrdiff_t>(end)};
}

// Axes are matched in the shortest runs that have equal products, and only those are flattened.
Index Reindex(Code& code, const Index& index, const Shape& from, const Shape& to) {
  Index result;
  size_t begin = 0;
  for (size_t end = 1; end <= from.size(); ++end) {
    const Expr count = Product(Part(from, begin, end));
    size_t to_end = end == from.size() ? to.size() : result.size();
    while (to_end < to.size() && Product(Part(to, result.size(), to_end)) != count) ++to_end;
    if (end < from.size() && to_end == to.size()) continue;
    const Expr flat =
        code.Simplify(Code::Flatten(Part(index, begin, end), code.Sizes(Part(from, begin, end))));
    for (const Expr& part : code.Unflatten(flat, code.Sizes(Part(to, result.size(), to_end))))
      result.push_back(part);
    begin = end;
  }
  result.resize(to.size());
  return result;
}

std::optional<Expr> AsExpression(Code& code, const ir::Graph& graph, ir::NodeId id,
                                 const Index& index, int& budget) {
  const ir::Node& node = graph[id];
  if (--budget < 0 || node.type.dtype != DType::kI64) return std::nullopt;
  if (IsSimpleView(node.op))
    return AsExpression(code, graph, node.operands[0], OperandIndex(code, graph, node, index),
                        budget);
  const auto operand = [&](int i, const Index& at) {
    return AsExpression(code, graph, node.operands[i], at, budget).value_or(Expr::Invalid());
  };
  Expr value = Expr::Invalid();
  switch (node.op) {
    case Op::kIota:
      return index[0];
    case Op::kConst:
      if (node.value.IsUniform()) value = node.value.GetInt(0);
      break;
    case Op::kDims:
      if (node.attr("values").size() == 1) value = code.Size(node.attr("values")[0]);
      break;
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul: {
      const Expr a = operand(0, index);
      const Expr b = operand(1, index);
      value = node.op == Op::kMul ? a * b : a + b * (node.op == Op::kAdd ? 1 : -1);
      break;
    }
    case Op::kDiv: {
      const Expr a = operand(0, index);
      const int64_t b = operand(1, index).AsConstant().value_or(0);
      if (a.valid() && b > 0 && code.facts().Proves(Ge(a, 0))) value = FloorDiv(a, b);
      break;
    }
    case Op::kConcat: {
      // A coordinate that is picked out of a stack of them.
      const int64_t axis = node.ints("axis")[0];
      Index at = index;
      for (int i = 0; i < std::ssize(node.operands) && at[axis].is_constant(); ++i) {
        const Expr length = code.Size(graph[node.operands[i]].type.shape[axis]);
        if (length.is_constant() && at[axis].constant() < length.constant()) return operand(i, at);
        at[axis] = at[axis] - length;
      }
      break;
    }
    default:
      break;
  }
  return value;
}

}  // namespace

Index OperandIndex(Code& code, const ir::Graph& graph, const ir::Node& view, const Index& index) {
  const Shape& from = graph[view.operands[0]].type.shape;
  if (view.op == Op::kReshape) return Reindex(code, index, view.type.shape, from);
  Index result = index;
  for (size_t i = 0; i < index.size(); ++i) {
    if (view.op == Op::kTranspose) {
      result[view.attr("perm")[i].constant()] = index[i];
    } else if (view.op == Op::kSlice) {
      result[i] = index[i] * view.attr("steps")[i] + code.Size(view.attr("starts")[i]);
    } else if (from[i] != view.type.shape[i]) {
      // A dim that may or may not be 1 is read with a stride that is 0 if it is.
      result[i] = index[i] * code.Size(Min(Max(from[i] - 1, 0), 1));
    }
  }
  return result;
}

Index ResultIndex(Code& code, const ir::Graph& graph, const ir::Node& view, const Index& index) {
  if (view.op == Op::kReshape)
    return Reindex(code, index, graph[view.operands[0]].type.shape, view.type.shape);
  Index result;
  for (const int64_t axis : view.ints("perm")) result.push_back(index[axis]);
  return result;
}

std::optional<Expr> AsExpression(Code& code, const ir::Graph& graph, ir::NodeId id,
                                 const Index& index) {
  int budget = 64;
  const std::optional<Expr> value = AsExpression(code, graph, id, index, budget);
  return value && value->valid() ? value : std::nullopt;
}

}  // namespace weft::compiler
