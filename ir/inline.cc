#include "weft/ir/inline.h"

#include <map>

#include "weft/ir/fold.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::ir {
namespace {

using Symbols = std::map<std::string, Expr>;

void Bind(Builder& builder, const Input& input, Value value, Symbols& symbols) {
  const std::string name = "input " + Quote(input.name);
  if (value.dtype() != input.declared.dtype || value.rank() != input.declared.rank()) {
    builder.Fail(Invalid(name, " is ", ToString(input.declared), ", not ",
                         ToString(Type{value.dtype(), value.shape()})));
    return;
  }
  if (input.is_symbol) {
    const std::optional<Shape> known = SymbolicValue(builder.graph(), value.id());
    if (!known) builder.Fail(Unsupported(name, " must depend on dims alone"));
    symbols[input.name] = known ? known->front() : 0;
  }
  for (int axis = 0; axis < value.rank(); ++axis) {
    const Expr& dim = input.declared.shape[axis];
    if (dim.IsSymbol() && symbols.emplace(dim.name(), value.dim(axis)).second) continue;
    builder.Require(
        Eq(dim.Substitute(symbols), value.dim(axis)),
        absl::StrCat(name, ": dim ", axis, " does not suit ", ToString(input.declared)));
  }
}

}  // namespace

std::vector<Value> Inline(Builder& builder, const Graph& callee, const std::vector<Value>& inputs) {
  std::vector<Value> mapped(callee.size(), Value(builder, -1));
  if (inputs.size() != callee.inputs().size())
    builder.Fail(Invalid("takes ", callee.inputs().size(), " inputs, not ", inputs.size()));
  if (callee.has_control()) builder.Fail(Unsupported("a graph with control ops cannot be inlined"));
  Symbols symbols;
  for (size_t i = 0; i < inputs.size() && builder.ok(); ++i) {
    Bind(builder, callee.inputs()[i], inputs[i], symbols);
    mapped[callee.inputs()[i].node] = inputs[i];
  }
  for (const auto& [condition, message] : callee.checks()) {
    builder.Require(
        {condition.lhs.Substitute(symbols), condition.relation, condition.rhs.Substitute(symbols)},
        message);
  }
  const std::string caller = builder.origin();
  for (NodeId id = 0; id < callee.size() && builder.ok(); ++id) {
    if (callee[id].op == Op::kInput) continue;
    Node node = callee[id];
    for (NodeId& operand : node.operands) operand = mapped[operand].id();
    for (Expr& dim : node.type.shape) dim = dim.Substitute(symbols);
    for (auto& [key, list] : node.attrs) {
      for (Expr& e : list) e = e.Substitute(symbols);
    }
    builder.set_origin(node.origin.empty() ? caller : caller + ": " + node.origin, node.layer);
    mapped[id] = builder.Add(std::move(node));
  }
  builder.set_origin(caller);
  std::vector<Value> outputs;
  for (const Output& output : callee.outputs()) outputs.push_back(mapped[output.node]);
  return outputs;
}

}  // namespace weft::ir
