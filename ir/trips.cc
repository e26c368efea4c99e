#include "weft/ir/trips.h"

#include <algorithm>
#include <map>
#include <utility>

#include "weft/ir/graph_access.h"
#include "weft/symbolic/atom.h"

namespace weft::ir {
namespace {

// Adds nodes without folding them, since that would bring the trip's number back into expressions.
class TripGraphMaker {
 public:
  TripGraphMaker(Graph signature, const Trips& trips)
      : trips_(trips), made_{std::move(signature)} {}

  std::optional<TripGraph> Make(const Graph& body) && {
    std::vector<NodeId> mapped(body.size());
    for (int i = 0; i < std::ssize(body.inputs()); ++i) {
      const NodeId input = made_.graph.inputs()[i].node;
      mapped[body.inputs()[i].node] =
          i < trips_.carried ? made_.states.emplace_back(Copy(input)) : input;
    }
    for (NodeId id = 0; id < body.size() && ok_; ++id) {
      if (body[id].op == Op::kInput) continue;
      Node node = body[id];
      for (NodeId& operand : node.operands) operand = mapped[operand];
      source_ = &body[id];
      mapped[id] = AddWithoutNumber(std::move(node));
    }
    for (int i = 0; i < std::ssize(body.outputs()) && ok_; ++i) {
      const NodeId id = mapped[body.outputs()[i].node];
      source_ = &body[body.outputs()[i].node];
      if (i < trips_.carried) {
        made_.nexts.push_back(std::ranges::count(made_.states, id) > 0 ? Copy(id) : id);
      } else if (trips_.stops && i + 1 == std::ssize(body.outputs())) {
        made_.again = Reshape(id, {});
      } else {
        Shape shape = source_->type.shape;
        shape.insert(shape.begin(), 1);
        const NodeId row = Reshape(id, shape);
        shape[0] = Expr::Symbol(trips_.count);
        made_.stacks.push_back(Spread(row, shape));
      }
    }
    made_.progress = Add({.op = Op::kIota, .type = {DType::kI64, {2}}});
    if (!ok_) return std::nullopt;
    std::vector<NodeId> outputs = made_.states;
    outputs.insert(outputs.end(), made_.stacks.begin(), made_.stacks.end());
    if (trips_.stops) outputs.push_back(made_.progress);
    for (size_t i = 0; i < outputs.size(); ++i)
      made_.graph.AddOutput(body.outputs()[i].name, outputs[i]);
    if (!outputs.empty()) made_.graph.SetName(made_.progress, body.outputs()[0].name);
    return std::move(made_);
  }

 private:
  NodeId Add(Node node) {
    if (source_ != nullptr) {
      node.origin = source_->origin;
      node.layer = source_->layer;
    }
    const absl::StatusOr<NodeId> id = made_.graph.Add(std::move(node));
    ok_ &= id.ok();
    return id.value_or(-1);
  }
  NodeId Reshape(NodeId id, const Shape& shape) {
    return Add({Op::kReshape, {id}, {{"shape", shape}}});
  }
  NodeId Spread(NodeId id, const Shape& shape) {
    return Add({Op::kBroadcast, {id}, {{"shape", shape}}});
  }
  NodeId Copy(NodeId id) { return Reshape(id, made_.graph[id].type.shape); }
  NodeId Dim(const Expr& e) {
    return Add({.op = Op::kDims, .attrs = {{"values", {e}}}, .type = {DType::kI64, {}}});
  }
  bool Varies(const Shape& list) const {
    return std::ranges::any_of(list, [&](const Expr& e) { return e.Mentions(trips_.number); });
  }

  NodeId ScalarOf(const Expr& e) {
    if (const auto known = scalars_.find(e); known != scalars_.end()) return known->second;
    return scalars_[e] = !e.Mentions(trips_.number) ? Dim(e)
                         : AsAtom(e) != nullptr     ? ScalarOf(*AsAtom(e))
                                                    : Sum(e);
  }

  NodeId Sum(const Expr& e) {
    Expr rest = e;
    std::optional<NodeId> sum;
    for (const Term& term : TermsOf(e)) {
      const Expr whole = SumOf(0, {term});
      if (!whole.Mentions(trips_.number)) continue;
      rest = rest - whole;
      NodeId product = ScalarOf(term.coefficient);
      for (const AtomPtr& factor : term.factors)
        product = Add({Op::kMul, {product, ScalarOf(ExprOf(factor))}});
      sum = sum ? Add({Op::kAdd, {*sum, product}}) : product;
    }
    return Add({Op::kAdd, {sum.value_or(-1), ScalarOf(rest)}});
  }

  NodeId ScalarOf(const Atom& atom) {
    using Kind = Atom::Kind;
    // The number is never negative, so this changes only that it is no longer an expression.
    if (atom.kind == Kind::kSymbol)
      return made_.counter.emplace(Add({Op::kAbs, {Dim(Expr::Symbol(atom.name))}}));
    ok_ &= atom.kind != Kind::kBcast;
    NodeId value = ScalarOf(atom.args[0]);
    if (atom.kind == Kind::kMin || atom.kind == Kind::kMax) {
      for (size_t i = 1; i < atom.args.size(); ++i)
        value =
            Add({atom.kind == Kind::kMin ? Op::kMin : Op::kMax, {value, ScalarOf(atom.args[i])}});
      return value;
    }
    // A divisor may be a constant that is too large to add to the remainder.
    const NodeId divisor = ScalarOf(atom.args[1]);
    const NodeId zero = ScalarOf(0);
    const NodeId truncated = Add({Op::kRem, {value, divisor}});
    ok_ &= made_.graph.facts().Proves(Ge(atom.args[1], 1));
    const NodeId below = Add({Op::kSelect, {Add({Op::kLt, {truncated, zero}}), divisor, zero}});
    const NodeId remainder = Add({Op::kAdd, {truncated, below}});
    if (atom.kind == Kind::kMod) return remainder;
    return Add({Op::kDiv, {Add({Op::kSub, {value, remainder}}), divisor}});
  }

  NodeId ElementsOf(const Node& dims) {
    Node all = {Op::kConcat, {}, {{"axis", {0}}}};
    for (const Expr& value : dims.attr("values"))
      all.operands.push_back(Reshape(ScalarOf(value), {1}));
    const NodeId flat = all.operands.size() == 1 ? all.operands[0] : Add(all);
    return Reshape(Add({Op::kCast, {flat}, {}, {dims.type.dtype}}), dims.type.shape);
  }

  // A slice is the part that is the same in every trip, from which a gather takes the rest.
  NodeId GatherFor(Node slice) {
    const Shape shape = slice.type.shape;
    Node gather = {Op::kGather, {-1}};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      Expr& start = slice.attrs["starts"][axis];
      Expr& step = slice.attrs["steps"][axis];
      gather.attrs["axes"].emplace_back(Varies({start}) ? -1 : static_cast<int64_t>(axis));
      if (!Varies({start})) continue;
      Shape along(shape.size(), 1);
      const auto everywhere = [&](const Expr& e) {
        return Spread(Reshape(ScalarOf(e), Shape(shape.size(), 1)), shape);
      };
      NodeId index = everywhere(start);
      if (along[axis] = shape[axis]; shape[axis] != 1) {
        const NodeId iota = Add({.op = Op::kIota, .type = {DType::kI64, {shape[axis]}}});
        const NodeId offset =
            Add({Op::kMul, {Spread(Reshape(iota, along), shape), everywhere(step)}});
        index = Add({Op::kAdd, {index, offset}});
      }
      gather.operands.push_back(index);
      start = 0;
      step = 1;
      slice.attrs["shape"][axis] = made_.graph[slice.operands[0]].type.shape[axis];
    }
    gather.operands[0] = Add(std::move(slice));
    return Add(std::move(gather));
  }

  NodeId AddWithoutNumber(Node node) {
    ok_ &= !Varies(node.type.shape);
    if (std::ranges::none_of(node.attrs, [&](const auto& attr) { return Varies(attr.second); }))
      return Add(std::move(node));
    ok_ &= node.op == Op::kDims || node.op == Op::kSlice;
    if (!ok_) return -1;
    return node.op == Op::kDims ? ElementsOf(node) : GatherFor(std::move(node));
  }

  const Trips& trips_;
  TripGraph made_;
  const Node* source_ = nullptr;  // What the nodes that are being added stand for.
  std::map<Expr, NodeId> scalars_;
  bool ok_ = true;
};

}  // namespace

std::optional<TripGraph> MakeTripGraph(const Graph& body, const Trips& trips) {
  absl::StatusOr<Graph> signature = GraphAccess::CloneSignature(body);
  if (!signature.ok()) return std::nullopt;
  std::optional<TripGraph> made = TripGraphMaker(*std::move(signature), trips).Make(body);
  // A check would be made for the first trip alone.
  if (made && std::ranges::any_of(made->graph.checks(), [&](const Check& check) {
        return (check.condition.lhs - check.condition.rhs).Mentions(trips.number);
      }))
    return std::nullopt;
  return made;
}

}  // namespace weft::ir
