#include "weft/compiler/control/host_value.h"

#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::Op;

constexpr int kMostNodes = 16;

// The sign of a - b. It is clamped first, so that no value overflows.
Expr Compare(const Expr& a, const Expr& b) {
  if (b.is_constant()) return Min(Max(a, b - 1), b + 1) - b;
  return a.is_constant() ? -Compare(b, a) : Expr::Invalid();
}

class Finder {
 public:
  Finder(const ir::Graph& graph, Expr symbol, absl::FunctionRef<bool(NodeId)> is_given)
      : graph_(graph), symbol_(std::move(symbol)), is_given_(is_given) {}

  // Invalid if there is no such expression.
  Expr ValueOf(NodeId id) {
    const ir::Node& node = graph_[id];
    const DType dtype = node.type.dtype;
    if (--budget_ < 0 || Product(node.type.shape) != 1 ||
        (dtype != DType::kBool && KindOf(dtype) != 'i'))
      return Expr::Invalid();
    if (const auto constant = ConstantValue(graph_, id, 1)) return constant->GetInt(0);
    if (is_given_(id) && !source_) source_ = id;
    if (id == source_) return symbol_;
    const auto operand = [&](int i) { return ValueOf(node.operands[i]); };
    if (IsSimpleView(node.op) || (node.op == Op::kCast && dtype == DType::kI64)) return operand(0);
    if (dtype != DType::kBool) return Expr::Invalid();
    switch (node.op) {
      case Op::kNot:
        return 1 - operand(0);
      case Op::kAnd:
        return Min(operand(0), operand(1));
      case Op::kOr:
        return Max(operand(0), operand(1));
      case Op::kCast:
        return IsNotZero(Compare(operand(0), 0));
      case Op::kEq:
        return 1 - IsNotZero(Compare(operand(0), operand(1)));
      case Op::kLt:
        return -Min(Compare(operand(0), operand(1)), 0);
      case Op::kLe:
        return 1 - Max(Compare(operand(0), operand(1)), 0);
      default:
        return Expr::Invalid();
    }
  }

  std::optional<NodeId> source() const { return source_; }

 private:
  static Expr IsNotZero(const Expr& sign) { return Max(sign, 0) - Min(sign, 0); }

  const ir::Graph& graph_;
  Expr symbol_;
  absl::FunctionRef<bool(NodeId)> is_given_;
  std::optional<NodeId> source_;
  int budget_ = kMostNodes;
};

}  // namespace

std::optional<HostValue> FindHostValue(const ir::Graph& graph, NodeId id, const Expr& symbol,
                                       absl::FunctionRef<bool(NodeId)> is_given) {
  Finder finder(graph, symbol, is_given);
  const Expr value = finder.ValueOf(id);
  const std::optional<NodeId> source = finder.source();
  if (!value.valid() || !source) return std::nullopt;
  return HostValue{*source, value};
}

}  // namespace weft::compiler
