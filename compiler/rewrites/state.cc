#include "weft/compiler/rewrites/state.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "weft/compiler/rewrites/rebuild.h"
#include "weft/ir/graph_access.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::Value;

bool IsOver(const Expr& e, const std::set<std::string>& symbols) {
  std::set<std::string> used;
  e.CollectSymbols(used);
  return std::ranges::includes(symbols, used);
}

// The axis along which `next` is `input` and then new rows, or -1. Those come from a concatenation,
// or from a scatter into padding whose attribute `appends` says that nobody sees the rest of that.
int GrowingAxis(const ir::Graph& graph, const ir::Input& input, const Node& next) {
  if (next.op == Op::kConcat && next.operands.size() == 2 && next.operands[0] == input.node)
    return static_cast<int>(next.ints("axis")[0]);
  if (next.op != Op::kScatter || !next.attrs.contains("appends")) return -1;
  const Node& padded = graph[next.operands[0]];
  return padded.op == Op::kPad && padded.operands[0] == input.node
             ? static_cast<int>(next.ints("appends")[0])
             : -1;
}

class StateKeeper {
 public:
  StateKeeper(const ir::Graph& graph, const StatePairs& pairs)
      : graph_(graph), pairs_(pairs), rebuilt_(graph), builder_(rebuilt_.builder()) {}

  absl::StatusOr<Stateful> Run() && {
    for (const ir::Input& input : graph_.inputs()) {
      if (!pairs_.contains(input.name)) rebuilt_.CopyInput(input);
      if (input.is_symbol) bound_.insert(input.name);
      for (const Expr& dim : input.declared.shape) dim.CollectSymbols(bound_);
    }
    given_ = builder_.graph().symbols();
    for (const ir::Input& input : graph_.inputs()) {
      if (pairs_.contains(input.name)) WEFT_RETURN_IF_ERROR(AddState(input));
    }
    rebuilt_.CopyNodes([&](NodeId id, Node node) {
      const auto grown = std::ranges::find(kept_, id, &Kept::next);
      return grown != kept_.end() && grown->buffer ? Append(*grown, std::move(node))
                                                   : rebuilt_.Add(std::move(node));
    });
    for (const auto& [name, id] : graph_.outputs()) {
      if (std::ranges::count(kept_, name, &Kept::output) == 0)
        builder_.graph().AddOutput(name, rebuilt_[id].id());
    }
    std::vector<Program::State> states;
    for (const Kept& kept : kept_) {
      builder_.graph().AddOutput(kept.output, kept.buffer.value_or(rebuilt_[kept.next]).id());
      states.push_back(kept.state);
    }
    WEFT_ASSIGN_OR_RETURN(ir::Graph graph, std::move(rebuilt_).Finish());
    return Stateful{std::move(graph), std::move(states)};
  }

 private:
  struct Kept {
    std::string output;
    NodeId next = 0;
    Program::State state;
    std::optional<Value> buffer;  // Of one that grows in place, as it is so far.
  };

  // What a run's inputs say of a dim. Otherwise it starts as 0.
  Expr StartOf(const Expr& dim) const {
    if (IsOver(dim, given_)) return dim;
    const Expr simple = graph_.facts().Simplify(dim);
    return simple.is_constant() ? simple : 0;
  }

  absl::Status AddState(const ir::Input& input) {
    const std::string& output = pairs_.at(input.name);
    const NodeId next = std::ranges::find(graph_.outputs(), output, &ir::Output::name)->node;
    const ir::Type& type = graph_[next].type;
    if (input.is_symbol || type.dtype != input.declared.dtype ||
        type.rank() != input.declared.rank()) {
      return Invalid("state ", Quote(input.name), " is ", ToString(input.declared), ", but ",
                     Quote(output), " is ", ToString(type));
    }
    Kept kept = {output, next, {{input.name, type.dtype, input.declared.shape}}};
    Program::State& state = kept.state;
    for (const Expr& dim : state.port.shape) state.start.push_back(StartOf(dim));
    const int axis = GrowingAxis(graph_, input, graph_[next]);
    // The runtime makes room beforehand, so the new length may not depend on data.
    if (axis < 0 || !state.port.shape[axis].IsSymbol() || !IsOver(type.shape[axis], bound_) ||
        std::ranges::count(kept_, next, &Kept::next) > 0) {
      rebuilt_.CopyInput(input);
    } else {
      state.axis = axis;
      state.length = state.port.shape[axis].name();
      state.next_length = type.shape[axis];
      state.start[axis] = 0;
      state.port.shape[axis] = Capacity(state.length);
      const Expr length = ir::GraphAccess::DeclareCounter(builder_.graph(), state.length);
      kept.buffer = builder_.Input(input.name, {type.dtype, state.port.shape});
      builder_.Require(Le(length, state.port.shape[axis]), "the state is longer than its memory");
      rebuilt_.Set(input.node, SliceAxis(*kept.buffer, axis, 0, length));
    }
    kept_.push_back(std::move(kept));
    return builder_.status();
  }

  Expr Capacity(const std::string& length) const {
    std::string name = length + "_capacity";
    while (graph_.symbols().contains(name)) name += "_";
    return Expr::Symbol(name);
  }

  Value Append(Kept& kept, Node node) {
    const int axis = kept.state.axis;
    const int rank = node.type.rank();
    const Expr next_length = node.type.shape[axis];
    builder_.Require(Le(next_length, kept.state.port.shape[axis]), "the state has no room");
    if (node.op == Op::kConcat) {
      const Value rows(builder_, node.operands[1]);
      const Value start = builder_.Dim(Expr::Symbol(kept.state.length));
      const Value at = AlongAxis(builder_.Iota(rows.dim(axis)) + start, axis, rank);
      node.op = Op::kScatter;
      node.operands.push_back(BroadcastTo(at, rows.shape()).id());
      node.attrs = {{"axes", {}}, {"combine", {0}}};
      for (int i = 0; i < rank; ++i) node.attrs["axes"].emplace_back(i == axis ? -1 : i);
    }
    node.operands[0] = kept.buffer->id();
    node.attrs["in_place"] = {1};
    kept.buffer = rebuilt_.Add(std::move(node));
    return SliceAxis(*kept.buffer, axis, 0, next_length);
  }

  const ir::Graph& graph_;
  const StatePairs& pairs_;
  Rebuilder rebuilt_;
  ir::Builder& builder_;
  std::set<std::string> bound_;  // By any input.
  std::set<std::string> given_;  // By those that are not state.
  std::vector<Kept> kept_;
};

}  // namespace

absl::StatusOr<StatePairs> FindStatePairs(const std::vector<std::string>& inputs,
                                          const std::vector<std::string>& outputs, StatePairs given,
                                          bool automatic) {
  for (const std::string& input : automatic ? inputs : std::vector<std::string>()) {
    for (const std::string prefix : {"past_key_values", "past"}) {
      if (!absl::StartsWith(input, prefix)) continue;
      const std::string output = "present" + input.substr(prefix.size());
      if (std::ranges::count(outputs, output) > 0) given.emplace(input, output);
    }
  }
  if (automatic && given.empty()) {
    return Invalid("no input named past_key_values.* or past.* has an output named present.*; ",
                   "name the pairs with --state IN=OUT");
  }
  std::set<std::string> taken;
  for (const auto& [input, output] : given) {
    if (std::ranges::count(inputs, input) == 0)
      return Invalid("state ", Quote(input), " is not an input of the model");
    if (std::ranges::count(outputs, output) == 0)
      return Invalid("state ", Quote(output), " is not an output of the model");
    if (!taken.insert(output).second) return Invalid(Quote(output), " is in two pairs of state");
  }
  return given;
}

absl::StatusOr<Stateful> KeepState(const ir::Graph& graph, const StatePairs& pairs) {
  return StateKeeper(graph, pairs).Run();
}

}  // namespace weft::compiler
