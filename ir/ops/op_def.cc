#include "weft/ir/ops/op_def.h"

#include <array>

#include "weft/ir/op_kind.h"

namespace weft::ir {

const OpDef& Def(Op op) {
  static const auto kDefs = [] {
    std::array<OpDef, kOpCount> defs = {};
    for (auto family :
         {SourceOps, ElementwiseOps, ViewOps, IndexingOps, OrderingOps, FourierOps, DequantiseOps,
          ReductionOps, WindowOps, WinogradOps, MatMulOps, ControlOps}) {
      for (const OpDef& def : family()) defs[static_cast<int>(def.op)] = def;
    }
    return defs;
  }();
  return kDefs[static_cast<int>(op)];
}

absl::string_view Name(Op op) { return Def(op).name; }
OpKind KindOf(Op op) { return Def(op).kind; }

std::optional<Op> ParseOp(absl::string_view name) {
  for (int i = 0; i < kOpCount; ++i) {
    if (Name(static_cast<Op>(i)) == name) return static_cast<Op>(i);
  }
  return std::nullopt;
}

absl::StatusOr<Shape> Inference::Exprs(const std::string& key, int length) const {
  const auto found = node_.attrs.find(key);
  if (found == node_.attrs.end()) return Invalid(Name(node_.op), " needs the attribute ", key);
  if (length != kAny && std::ssize(found->second) != length) {
    return Error(absl::StrCat(key, " is ", weft::ToString(found->second), " but should have ",
                              length, " elements"));
  }
  return found->second;
}

absl::StatusOr<Dims> Inference::Ints(const std::string& key, int length, int64_t min,
                                     int64_t max) const {
  WEFT_ASSIGN_OR_RETURN(const Shape list, Exprs(key, length));
  for (const Expr& e : list) {
    if (!e.is_constant() || e.constant() < min || e.constant() > max) {
      return Error(absl::StrCat(key, " is ", weft::ToString(list), " but should be constants from ",
                                min, " to ", max));
    }
  }
  return node_.ints(key);
}

absl::StatusOr<Shape> Inference::Sizes(const std::string& key, int length) {
  WEFT_ASSIGN_OR_RETURN(Shape list, Exprs(key, length));
  for (const Expr& e : list) {
    WEFT_RETURN_IF_ERROR(Require(Ge(e, 0), absl::StrCat("a size in '", key, "' is negative")));
  }
  return list;
}

std::string Inference::Message(absl::string_view problem) const {
  std::string message(problem);
  for (int i = 0; i < count(); ++i) {
    absl::StrAppend(&message, i == 0 ? ": " : " and ", weft::ToString(type(i).shape));
  }
  return message;
}

absl::Status Inference::Require(const Condition& condition, absl::string_view problem) {
  return graph_.Require(condition, [&] {
    return absl::StrCat(node_.origin, node_.origin.empty() ? "" : ": ", Message(problem));
  });
}

absl::Status Inference::RequireSameShape(int a, int b) {
  if (type(a).shape == type(b).shape) return absl::OkStatus();
  if (type(a).rank() != type(b).rank()) return Error("ranks differ");
  for (int i = 0; i < type(a).rank(); ++i) {
    WEFT_RETURN_IF_ERROR(Require(Eq(type(a).shape[i], type(b).shape[i]), "shapes differ"));
  }
  return absl::OkStatus();
}

absl::Status Inference::RequireSameDType(int a, int b) const {
  if (type(a).dtype == type(b).dtype) return absl::OkStatus();
  return Invalid("dtypes differ: ", Name(type(a).dtype), " and ", Name(type(b).dtype));
}

}  // namespace weft::ir
