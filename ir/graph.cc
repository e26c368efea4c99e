#include "weft/ir/graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

absl::Status Simplify(const Facts& facts, std::vector<Expr>& list) {
  for (Expr& e : list) {
    e = facts.Simplify(e);
    if (!e.valid()) return Invalid("a size overflows, divides by zero or is too complex");
  }
  return absl::OkStatus();
}

absl::Status VerifySymbols(const Graph& graph) {
  std::set<std::string> used;
  for (const Check& check : graph.checks()) {
    check.condition.lhs.CollectSymbols(used);
    check.condition.rhs.CollectSymbols(used);
  }
  for (const Node& node : graph.nodes()) {
    for (const Expr& dim : node.type.shape) dim.CollectSymbols(used);
    for (const auto& [key, list] : node.attrs) {
      for (const Expr& e : list) e.CollectSymbols(used);
    }
  }
  for (const std::string& symbol : used) {
    if (!graph.symbols().contains(symbol))
      return Invalid(Quote(symbol), " is not a dim of any input");
  }
  return absl::OkStatus();
}

}  // namespace

std::string ToString(const Type& type) {
  return absl::StrCat(ShortName(type.dtype), weft::ToString(type.shape));
}

Shape ToShape(absl::Span<const int64_t> dims) { return {dims.begin(), dims.end()}; }

std::optional<Dims> StaticDims(absl::Span<const Expr> shape) {
  Dims dims;
  for (const Expr& dim : shape) {
    if (!dim.is_constant()) return std::nullopt;
    dims.push_back(dim.constant());
  }
  return dims;
}

Dims Node::ints(const std::string& key) const { return StaticDims(attr(key)).value_or(Dims()); }

Node ConstantNode(HostTensor value) {
  Type type = {value.dtype(), ToShape(value.dims())};
  return {.op = Op::kConst, .type = std::move(type), .value = std::move(value)};
}

absl::StatusOr<NodeId> Graph::AddInput(const std::string& name, const Type& type) {
  if (std::ranges::count(inputs_, name, &Input::name) > 0) {
    return Invalid("two inputs are named ", Quote(name));
  }
  for (const Expr& dim : type.shape) {
    if (dim.IsSymbol()) symbols_.insert(dim.name());
    std::set<std::string> used;
    dim.CollectSymbols(used);
    if (dim.AsConstant().value_or(0) < 0 || !std::ranges::includes(symbols_, used)) {
      return Invalid("input ", Quote(name), ": dim ", weft::ToString(dim),
                     " is not a size or a name");
    }
    facts_.Assume(Ge(dim, 0));
  }
  WEFT_ASSIGN_OR_RETURN(
      const NodeId id,
      Annotate(Add({.op = Op::kInput, .type = type, .name = name}), "input ", Quote(name)));
  inputs_.push_back({name, type, id});
  return id;
}

absl::StatusOr<NodeId> Graph::AddSymbolInput(const std::string& name) {
  if (!symbols_.insert(name).second) return Invalid("two symbols are named ", Quote(name));
  WEFT_ASSIGN_OR_RETURN(const NodeId id, AddInput(name, {DType::kI64, {}}));
  inputs_.back().is_symbol = true;
  return id;
}

absl::StatusOr<NodeId> Graph::Add(Node node) {
  if (size() >= kMaxNodes) return Unsupported("the graph has more than ", kMaxNodes, " primitives");
  const OpDef& def = Def(node.op);
  const auto count = static_cast<int>(node.operands.size());
  if (def.arity != kAnyCount && (def.arity == kVariadic ? count == 0 : count != def.arity)) {
    return Invalid(def.name, " cannot take ", count, " operands");
  }
  for (const NodeId operand : node.operands) {
    if (operand < 0 || operand >= size()) return Invalid("an operand is not defined");
    const Op source = nodes_[operand].op;
    if (KindOf(source) == OpKind::kControl && source != Op::kResult && node.op != Op::kResult)
      return Invalid(Name(source), " has no value");
  }
  for (auto& [key, list] : node.attrs) WEFT_RETURN_IF_ERROR(Simplify(facts_, list));
  Inference inference(*this, node);
  WEFT_ASSIGN_OR_RETURN(node.type, def.infer(inference));
  WEFT_RETURN_IF_ERROR(Simplify(facts_, node.type.shape));
  if (node.type.rank() > kMaxRank) {
    return Unsupported("rank ", node.type.rank(), " is above the limit of ", kMaxRank);
  }
  if (!Product(node.type.shape).valid()) {
    return Invalid("the size of ", ToString(node.type), " overflows or is too complex");
  }
  if (def.kind != OpKind::kControl && (!node.binds.empty() || !node.bodies.empty()))
    return Invalid(def.name, " takes no symbols and no bodies");
  for (const std::string& symbol : node.binds) {
    if (!symbols_.insert(symbol).second) return Invalid("two symbols are named ", Quote(symbol));
  }
  for (const std::string& symbol : node.binds) {
    if (node.op != Op::kRead && node.op != Op::kLet) facts_.Assume(Ge(Expr::Symbol(symbol), 0));
  }
  if (def.kind == OpKind::kControl) last_control_ = size();
  is_static_.push_back(
      def.kind != OpKind::kControl && node.op != Op::kInput &&
      std::ranges::all_of(node.operands, [&](NodeId id) { return is_static_[id]; }));
  nodes_.push_back(std::move(node));
  return size() - 1;
}

absl::Status Graph::Require(const Condition& condition, absl::FunctionRef<std::string()> message) {
  if (!condition.lhs.valid() || !condition.rhs.valid()) {
    return Invalid(message(), " (a size overflows or divides by zero)");
  }
  const Truth truth = facts_.Prove(condition);
  if (truth == Truth::kFalse) return Invalid(message());
  if (truth == Truth::kTrue) return absl::OkStatus();
  const Condition simple = {facts_.Simplify(condition.lhs), condition.relation,
                            facts_.Simplify(condition.rhs)};
  if (std::ranges::count(checks_, simple, &Check::condition) == 0) {
    checks_.push_back({simple, message()});
    check_follows_.push_back(last_control_);
    facts_.Assume(simple);
  }
  return absl::OkStatus();
}

absl::Status Verify(const Graph& graph) {
  if (graph.outputs().empty()) return Invalid("the graph has no output");
  std::set<std::string> names;
  for (const auto& [name, node] : graph.outputs()) {
    if (node < 0 || node >= graph.size()) return Invalid("output ", Quote(name), " is not defined");
    if (!names.insert(name).second) return Invalid("two outputs are named ", Quote(name));
  }
  WEFT_RETURN_IF_ERROR(VerifySymbols(graph));
  Graph again = graph;
  for (const Node& node : graph.nodes()) {
    for (const auto& body : node.bodies) WEFT_RETURN_IF_ERROR(VerifySymbols(*body));
    if (KindOf(node.op) == OpKind::kControl) continue;
    WEFT_ASSIGN_OR_RETURN(const NodeId id, Annotate(again.Add(node), node.origin));
    for (int i = 0; i < node.type.rank(); ++i) {
      if (graph.facts().Prove(Eq(node.type.shape[i], again[id].type.shape[i])) == Truth::kFalse) {
        return Invalid(node.origin, ": is ", ToString(node.type), " but should be ",
                       ToString(again[id].type));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::ir
