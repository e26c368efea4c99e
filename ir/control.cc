#include "weft/ir/control.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "weft/ir/body.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

// How far back ReadValues looks for the tensors that really come from data.
constexpr int kMaxDepth = 24;
// Of the integers that are read at once.
constexpr int64_t kMaxRead = 4096;

// Whether the node's elements might be worked out from expressions for those of its operands.
bool MightFold(const Graph& graph, const Node& node) {
  const auto is_small = [](const Type& type) {
    return (type.dtype == DType::kI64 || type.dtype == DType::kI32 || type.dtype == DType::kBool) &&
           Product(type.shape).AsConstant().value_or(kInt64Max) <= kMaxShapeElements;
  };
  const OpKind kind = KindOf(node.op);
  if (kind == OpKind::kGather && !GraphAccess::IsStatic(graph, node.operands.back())) return false;
  // Other arithmetic is left to the device, since it would make expressions that prove nothing.
  const bool linear = node.op == Op::kCast || node.op == Op::kAdd || node.op == Op::kSub ||
                      node.op == Op::kMul || node.op == Op::kNeg;
  return (kind == OpKind::kView || kind == OpKind::kGather ||
          (linear && node.type.dtype == DType::kI64)) &&
         is_small(node.type) &&
         std::ranges::all_of(node.operands, [&](NodeId id) { return is_small(graph[id].type); });
}

std::vector<Expr> Resolve(Value x, int depth) {
  Builder& builder = x.builder();
  if (!builder.ok()) return {};
  if (std::optional<Shape> known = SymbolicValue(builder.graph(), x.id())) return *known;
  if (const auto constant = ConstantValue(builder.graph(), x.id(), kMaxRead)) {
    Shape values;
    for (int64_t i = 0; i < constant->size(); ++i) values.emplace_back(constant->GetInt(i));
    return values;
  }
  if (const Shape* known = Body::Recall(x)) return *known;
  Node node = builder.graph()[x.id()];
  if (depth < kMaxDepth && MightFold(builder.graph(), node)) {
    for (NodeId& operand : node.operands) {
      const Shape values = Resolve({builder, operand}, depth + 1);
      if (!builder.ok()) return {};
      operand =
          builder.Add({Op::kDims, {}, {{"values", values}}, builder.graph()[operand].type}).id();
    }
    const Value folded = builder.Add(std::move(node));
    if (!builder.ok()) return {};
    if (std::optional<Shape> known = SymbolicValue(builder.graph(), folded.id()))
      return Body::Remember(x, *known);
  }
  const int64_t count = Product(x.shape()).AsConstant().value_or(kInt64Max);
  if (count > kMaxRead) {
    builder.Fail(
        Unsupported("sizes cannot be read from a tensor of shape ", weft::ToString(x.shape())));
    return {};
  }
  Node read = {Op::kRead, {x.id()}};
  Shape symbols;
  for (int64_t i = 0; i < count; ++i)
    symbols.push_back(
        Expr::Symbol(read.binds.emplace_back(GraphAccess::FreshSymbol(builder.graph(), "value"))));
  if (count > 0) builder.Add(std::move(read));
  return Body::Remember(x, symbols);
}

bool IsKnownTo(const Graph& graph, const Expr& e) {
  std::set<std::string> used;
  e.CollectSymbols(used);
  return std::ranges::includes(graph.symbols(), used);
}

std::shared_ptr<const Graph> Close(Builder& body, const std::vector<Value>& results, Node& node) {
  for (const Value result : results) {
    const NodeId id = Use(body, result).id();
    body.graph().AddOutput(absl::StrCat("output", body.graph().outputs().size()), id);
  }
  node.operands.insert(node.operands.end(), Body::Captures(body).begin(),
                       Body::Captures(body).end());
  return node.bodies.emplace_back(std::make_shared<Graph>(body.graph()));
}

// A dim that is not given is bound to what the result turns out to have.
Value Result(Value control, size_t index, DType dtype,
             const std::vector<std::optional<Expr>>& dims) {
  Builder& builder = control.builder();
  Node node = {Op::kResult, {control.id()}, {{"index", {static_cast<int64_t>(index)}}}, {dtype}};
  for (const std::optional<Expr>& dim : dims)
    node.type.shape.push_back(dim ? *dim
                                  : Expr::Symbol(node.binds.emplace_back(
                                        GraphAccess::FreshSymbol(builder.graph(), "dim"))));
  return builder.Add(std::move(node));
}

const Type& OutputType(const Graph& body, size_t i) { return body[body.outputs()[i].node].type; }

}  // namespace

std::vector<Expr> ReadValues(Value x) {
  if (IsFloat(x.dtype()))
    x.builder().Fail(Invalid("a size is ", Name(x.dtype()), ", not an integer"));
  Shape values = Resolve(x, 0);
  for (Expr& value : values) value = x.builder().facts().Simplify(value);
  return values;
}

std::vector<Expr> Let(Builder& builder, const std::vector<Expr>& values) {
  Node node = {Op::kLet, {}, {{"values", {}}}};
  Shape named;
  for (const Expr& value : values) {
    named.push_back(builder.facts().Simplify(value));
    if (named.back().is_constant() || named.back().IsSymbol()) continue;
    node.attrs["values"].push_back(named.back());
    named.back() =
        Expr::Symbol(node.binds.emplace_back(GraphAccess::FreshSymbol(builder.graph(), "size")));
  }
  if (!node.binds.empty()) builder.Add(std::move(node));
  return named;
}

Expr Draw(Builder& builder, bool seeded) {
  const std::string name = GraphAccess::FreshSymbol(builder.graph(), "draw");
  builder.Add(
      {.op = Op::kDraw, .attrs = seeded ? Attrs() : Attrs{{"unseeded", {1}}}, .binds = {name}});
  return Expr::Symbol(name);
}

std::vector<Value> If(Builder& builder, const Expr& condition, Branch yes, Branch no) {
  const std::array<Condition, 2> taken = {Ne(condition, 0), Eq(condition, 0)};
  const std::array<Branch, 2> branches = {yes, no};
  for (const int i : {0, 1}) {
    if (builder.facts().Proves(taken[i])) return branches[i](builder);
  }
  Node node = {Op::kIf, {}, {{"condition", {condition}}}};
  for (const int i : {0, 1}) {
    Body body(&builder);
    body.Require(taken[i], "the branch is taken");
    Close(body, branches[i](body), node);
    if (absl::IsInvalidArgument(body.status())) {
      builder.Require(taken[1 - i], body.status().message());
      return branches[1 - i](builder);
    }
    if (!body.ok()) return {builder.Fail(body.status())};
  }
  const Value control = builder.Add(node);
  std::vector<Value> results;
  for (size_t i = 0; builder.ok() && i < node.bodies[0]->outputs().size(); ++i) {
    const std::array<Type, 2> types = {OutputType(*node.bodies[0], i),
                                       OutputType(*node.bodies[1], i)};
    std::vector<std::optional<Expr>> dims(types[0].rank());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      for (const int side : {0, 1}) {
        const Expr& dim = types[side].shape[axis];
        if (IsKnownTo(builder.graph(), dim) &&
            node.bodies[1 - side]->facts().Proves(Eq(dim, types[1 - side].shape[axis])))
          dims[axis] = dim;
      }
    }
    results.push_back(Result(control, i, types[0].dtype, dims));
  }
  return results;
}

std::vector<Value> While(
    Builder& builder, const Expr& limit, const std::vector<Value>& initial,
    absl::FunctionRef<Trip(Builder&, const Expr&, const std::vector<Value>&)> make_trip) {
  // The dims that stay as they start.
  std::vector<std::vector<std::optional<Expr>>> steady;
  for (const Value value : initial) {
    const Shape shape = value.shape();
    steady.emplace_back(shape.begin(), shape.end());
  }
  // Stops assuming that those dims are steady for which `changes` holds, and says if there were
  // any.
  const auto loosen = [&](auto changes) {
    bool any = false;
    for (size_t i = 0; i < steady.size(); ++i) {
      for (size_t axis = 0; axis < steady[i].size(); ++axis) {
        if (!steady[i][axis] || !changes(i, axis)) continue;
        steady[i][axis].reset();
        any = true;
      }
    }
    return any;
  };

  Node node;
  Trip trip;
  for (bool again = true; again && builder.ok();) {
    node = {.op = Op::kWhile,
            .attrs = {{"limit", {limit}}, {"carried", {std::ssize(initial)}}},
            .binds = {GraphAccess::FreshSymbol(builder.graph(), "trip")}};
    Body body(&builder);
    const Expr number = GraphAccess::DeclareCounter(body.graph(), node.binds[0]);
    std::vector<Value> carried;
    for (size_t i = 0; i < initial.size(); ++i) {
      Type type = {initial[i].dtype()};
      for (const std::optional<Expr>& dim : steady[i])
        type.shape.push_back(dim ? *dim
                                 : Expr::Symbol(GraphAccess::FreshSymbol(body.graph(), "dim")));
      carried.push_back(body.Input(absl::StrCat("carried", i), type));
      node.operands.push_back(initial[i].id());
    }
    trip = make_trip(body, number, carried);
    if (trip.carried.size() != initial.size())
      body.Fail(Invalid("the body returns too few values"));
    std::vector<Value> results = {body.Dim(trip.again)};
    for (const auto* list : {&trip.carried, &trip.stacked})
      results.insert(results.end(), list->begin(), list->end());
    const Graph& graph = *Close(body, results, node);
    if (!body.ok()) {
      // The first shapes, such as an empty start, may be what the body cannot take.
      again = absl::IsInvalidArgument(body.status()) && loosen([](size_t, size_t) { return true; });
      if (!again) builder.Fail(body.status());
      continue;
    }
    again = loosen([&](size_t i, size_t axis) {
      const Shape& next = OutputType(graph, i + 1).shape;
      return next.size() == steady[i].size() &&
             !graph.facts().Proves(Eq(next[axis], *steady[i][axis]));
    });
  }

  const Value control = builder.Add(node);
  std::vector<Value> results;
  for (size_t i = 0; builder.ok() && i + 1 < node.bodies[0]->outputs().size(); ++i) {
    const Type& type = OutputType(*node.bodies[0], i + 1);
    if (i < steady.size()) {
      results.push_back(Result(control, i, type.dtype, steady[i]));
      continue;
    }
    std::vector<std::optional<Expr>> dims = {Expr::Symbol(node.binds[0])};
    if (trip.again.AsConstant().value_or(0) != 0) dims[0] = Max(limit, 0);
    for (const Expr& dim : type.shape) {
      const bool fixed = IsKnownTo(builder.graph(), dim) && !dim.Mentions(node.binds[0]);
      dims.push_back(fixed ? std::optional(dim) : std::nullopt);
    }
    results.push_back(Result(control, i, type.dtype, dims));
  }
  return results;
}

}  // namespace weft::ir
