#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/ir/evaluate.h"
#include "weft/ir/fold.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

using Values = std::vector<Expr>;

// Whether an expression can stand for an element without minding how the dtype wraps.
bool IsSmallAndWide(const Type& type) {
  const Expr count = Product(type.shape);
  return (type.dtype == DType::kI64 || type.dtype == DType::kI32 || type.dtype == DType::kBool) &&
         StaticDims(type.shape) && count.is_constant() && count.constant() <= kMaxShapeElements;
}

Dims DimsOf(const Node& node) { return StaticDims(node.type.shape).value_or(Dims()); }

// 1 if a < b, else 0.
Expr Less(const Expr& a, const Expr& b) { return Min(Max(b - a, 0), 1); }

Expr Equal(const Facts& facts, const Expr& a, const Expr& b) {
  const Truth truth = facts.Prove(Eq(a, b));
  if (truth != Truth::kUnknown) return truth == Truth::kTrue ? 1 : 0;
  return 1 - Less(a, b) - Less(b, a);
}

bool IsHuge(const Expr& e) {
  return e.constant() > UINT32_MAX || e.constant() < -int64_t{UINT32_MAX};
}

// Invalid where the op has no exact form.
Expr Apply(const Facts& facts, Op op, DType dtype, const Values& x) {
  const Expr& a = x.front();
  const Expr& b = x.back();
  const bool is_bool = dtype == DType::kBool;
  switch (op) {
    case Op::kNeg:
      return -a;
    case Op::kAbs:
      return Max(a, -a);
    case Op::kNot:
      return 1 - a;
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
    case Op::kRem: {
      if (!facts.Proves(Ge(b, 1))) return Expr::Invalid();
      if (facts.Proves(Ge(a, 0))) return op == Op::kDiv ? FloorDiv(a, b) : Mod(a, b);
      const Expr quotient = FloorDiv(Max(a, 0), b) - FloorDiv(Max(-a, 0), b);
      return op == Op::kDiv ? quotient : a - quotient * b;
    }
    case Op::kMax:
      return Max(a, b);
    case Op::kMin:
      return Min(a, b);
    case Op::kAnd:
      return is_bool ? Min(a, b) : Expr::Invalid();
    case Op::kOr:
      return is_bool ? Max(a, b) : Expr::Invalid();
    case Op::kEq:
      return Equal(facts, a, b);
    case Op::kLt:
      return Less(a, b);
    case Op::kLe:
      return 1 - Less(b, a);
    case Op::kSelect:
      // The terms of this sum could overflow, where a choice cannot.
      if (!a.is_constant() && (IsHuge(x[1]) || IsHuge(x[2]))) return Expr::Invalid();
      return a * x[1] + (1 - a) * x[2];
    case Op::kCast:
      return is_bool ? 1 - Equal(facts, a, 0) : a;
    default:
      return Expr::Invalid();
  }
}

// Runs a view or a gather on the positions of its operands' elements.
std::optional<Values> Rearrange(const Graph& graph, const Node& node) {
  Values pool;
  std::vector<HostTensor> operands;
  for (const NodeId operand : node.operands) {
    const std::optional<Values> values = SymbolicValue(graph, operand);
    if (!values) return std::nullopt;
    std::optional<Dims> elements = Dims(values->size());
    if (node.op == Op::kGather && !operands.empty()) {
      elements = StaticDims(*values);
      if (!elements) return std::nullopt;
    } else {
      std::iota(elements->begin(), elements->end(), std::ssize(pool));
      pool.insert(pool.end(), values->begin(), values->end());
    }
    operands.push_back(HostTensor::OfInts(DType::kI64, *elements).Reshaped(DimsOf(graph[operand])));
  }
  Node on_positions = node;
  on_positions.type.dtype = DType::kI64;
  const absl::StatusOr<HostTensor> positions = EvaluateNode(on_positions, std::move(operands));
  if (!positions.ok()) return std::nullopt;
  Values result;
  for (int64_t i = 0; i < positions->size(); ++i) result.push_back(pool[positions->GetInt(i)]);
  return result;
}

std::optional<Values> Compute(const Graph& graph, const Node& node) {
  std::vector<Values> operands;
  for (const NodeId operand : node.operands) {
    std::optional<Values> values = SymbolicValue(graph, operand);
    if (!values) return std::nullopt;
    operands.push_back(*std::move(values));
  }
  const DType dtype = node.type.dtype;
  Values result(Product(node.type.shape).constant());
  if (KindOf(node.op) == OpKind::kReduce) {
    const Op combiner = Combiner(node.op);
    std::ranges::fill(result, IdentityOf(combiner, dtype).GetInt(0));
    Dims strides = RowMajorStrides(DimsOf(node));
    for (const int64_t axis : node.ints("axes")) strides[axis] = 0;
    ForEachIndex(DimsOf(graph[node.operands[0]]), [&](const Dims& index, int64_t i) {
      Expr& total = result[Dot(index, strides)];
      total = Apply(graph.facts(), combiner, dtype, {total, operands[0][i]});
    });
    return result;
  }
  for (size_t i = 0; i < result.size(); ++i) {
    Values elements;
    for (const Values& operand : operands) elements.push_back(operand[i]);
    result[i] = Apply(graph.facts(), node.op, dtype, elements);
  }
  return result;
}

}  // namespace

std::optional<Values> SymbolicValue(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (!IsSmallAndWide(node.type)) return std::nullopt;
  if (node.op == Op::kDims) return node.attr("values");
  const std::optional<HostTensor> constant = ConstantValue(graph, id, kMaxShapeElements);
  if (!constant) return std::nullopt;
  Values values;
  for (int64_t i = 0; i < constant->size(); ++i) values.emplace_back(constant->GetInt(i));
  return values;
}

std::optional<Node> FoldShape(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const auto is_dims = [&](NodeId operand) { return graph[operand].op == Op::kDims; };
  if (KindOf(node.op) == OpKind::kControl || !IsSmallAndWide(node.type) ||
      std::ranges::none_of(node.operands, is_dims))
    return std::nullopt;
  const OpKind kind = KindOf(node.op);
  std::optional<Values> values;
  if (kind == OpKind::kView || kind == OpKind::kGather) values = Rearrange(graph, node);
  if (kind == OpKind::kElementwise || kind == OpKind::kReduce) values = Compute(graph, node);
  if (!values) return std::nullopt;
  for (Expr& value : *values) value = graph.facts().Simplify(value);
  if (!std::ranges::all_of(*values, &Expr::valid)) return std::nullopt;
  if (const std::optional<Dims> known = StaticDims(*values)) {
    return ConstantNode(HostTensor::OfInts(node.type.dtype, *known).Reshaped(DimsOf(node)));
  }
  return Node{.op = Op::kDims,
              .attrs = {{"values", *std::move(values)}},
              .type = node.type,
              .name = node.name};
}

}  // namespace weft::ir
