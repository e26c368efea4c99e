// Ops that give symbols their values while a graph runs, and ops with bodies. The interpreter runs
// these itself.
#include <algorithm>

#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

// The type of a node that is there for its effect.
Type Nothing() { return {DType::kBool, {0}}; }

absl::Status RequireBinds(const Inference& in, const Expr& count) {
  if (count == std::ssize(in.node().binds)) return absl::OkStatus();
  return in.Error(
      absl::StrCat(Name(in.node().op), " must bind ", weft::ToString(count), " symbols"));
}

absl::StatusOr<Type> InferRead(Inference& in) {
  if (IsFloat(in.type(0).dtype)) return Invalid("read takes integers or booleans");
  WEFT_RETURN_IF_ERROR(RequireBinds(in, in.facts().Simplify(Product(in.type(0).shape))));
  return Nothing();
}

absl::StatusOr<Type> InferLet(Inference& in) {
  WEFT_RETURN_IF_ERROR(in.Exprs("values", static_cast<int>(in.node().binds.size())).status());
  return Nothing();
}

absl::StatusOr<Type> InferDraw(Inference& in) {
  WEFT_RETURN_IF_ERROR(RequireBinds(in, 1));
  return Nothing();
}

bool Alike(const Type& a, const Type& b) { return a.dtype == b.dtype && a.rank() == b.rank(); }

const Type& OutputType(const Graph& body, size_t i) { return body[body.outputs()[i].node].type; }

// The bodies' inputs, one body after another, are the operands.
absl::Status RequireBodies(const Inference& in, size_t count) {
  if (in.node().bodies.size() != count)
    return Invalid(Name(in.node().op), " needs ", count, " bodies");
  int operand = 0;
  for (const auto& body : in.node().bodies) {
    for (const Input& input : body->inputs()) {
      if (operand >= in.count() || input.is_symbol || !Alike(input.declared, in.type(operand)))
        return in.Error("the operands do not suit the body's inputs");
      ++operand;
    }
  }
  return operand == in.count() ? absl::OkStatus() : in.Error("there are too many operands");
}

absl::StatusOr<Type> InferIf(Inference& in) {
  WEFT_RETURN_IF_ERROR(in.Exprs("condition", 1).status());
  WEFT_RETURN_IF_ERROR(RequireBodies(in, 2));
  WEFT_RETURN_IF_ERROR(RequireBinds(in, 0));
  const Graph& yes = *in.node().bodies[0];
  const Graph& no = *in.node().bodies[1];
  if (yes.outputs().size() != no.outputs().size())
    return Invalid("the branches differ in their number of results");
  for (size_t i = 0; i < yes.outputs().size(); ++i) {
    if (Alike(OutputType(yes, i), OutputType(no, i))) continue;
    return Unsupported("result ", i, " is ", ToString(OutputType(yes, i)), " in one branch and ",
                       ToString(OutputType(no, i)),
                       " in the other, but a dtype and a rank must be fixed");
  }
  return Nothing();
}

absl::StatusOr<Type> InferWhile(Inference& in) {
  WEFT_RETURN_IF_ERROR(in.Exprs("limit", 1).status());
  WEFT_ASSIGN_OR_RETURN(const Dims carried, in.Ints("carried", 1, 0, in.count()));
  WEFT_RETURN_IF_ERROR(RequireBodies(in, 1));
  WEFT_RETURN_IF_ERROR(RequireBinds(in, 1));
  const Graph& body = *in.node().bodies[0];
  if (std::ssize(body.outputs()) <= carried[0] || OutputType(body, 0).rank() != 0 ||
      !SymbolicValue(body, body.outputs()[0].node)) {
    return Invalid("the body must return whether to go on, as an expression, and what it carries");
  }
  for (int i = 0; i < carried[0]; ++i) {
    if (Alike(OutputType(body, i + 1), in.type(i))) continue;
    return Unsupported("carried value ", i, " changes from ", ToString(in.type(i)), " to ",
                       ToString(OutputType(body, i + 1)), ", but a dtype and a rank must be fixed");
  }
  return Nothing();
}

absl::StatusOr<Type> InferResult(Inference& in) {
  const Node& source = in.operand(0);
  if (source.bodies.empty()) return Invalid("result takes an if or a while");
  const Graph& body = *source.bodies[0];
  const int skipped = source.op == Op::kWhile ? 1 : 0;
  WEFT_ASSIGN_OR_RETURN(const Dims index,
                        in.Ints("index", 1, 0, std::ssize(body.outputs()) - 1 - skipped));
  Type made = OutputType(body, index[0] + skipped);
  if (source.op == Op::kWhile && index[0] >= source.ints("carried")[0]) made.shape.emplace_back();
  if (!Alike(made, in.node().type))
    return Invalid("the body does not give ", ToString(in.node().type));
  for (const std::string& symbol : in.node().binds) {
    if (std::ranges::count(in.node().type.shape, Expr::Symbol(symbol)) == 0)
      return Invalid(symbol, " is not a dim of the result");
  }
  return in.node().type;
}

absl::Status NotAlone(Evaluation& e) {
  return Invalid(Name(e.node.op), " has no value outside its graph");
}

}  // namespace

std::vector<OpDef> ControlOps() {
  return {{Op::kRead, "read", OpKind::kControl, 1, InferRead, NotAlone},
          {Op::kLet, "let", OpKind::kControl, 0, InferLet, NotAlone},
          {Op::kDraw, "draw", OpKind::kControl, 0, InferDraw, NotAlone},
          {Op::kIf, "if", OpKind::kControl, kAnyCount, InferIf, NotAlone},
          {Op::kWhile, "while", OpKind::kControl, kAnyCount, InferWhile, NotAlone},
          {Op::kResult, "result", OpKind::kControl, 1, InferResult, NotAlone}};
}

}  // namespace weft::ir
