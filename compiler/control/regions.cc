#include "weft/compiler/control/regions.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "weft/compiler/control/host_value.h"
#include "weft/compiler/control/straight_body.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using Kind = Instruction::Kind;
using Slots = std::vector<int>;

// Writes the instructions for one graph or body.
class Splitter {
 public:
  Splitter(const ir::Graph& graph, Regions& out, Facts facts, std::set<std::string> symbols,
           TripJudge judge)
      : graph_(graph),
        judge_(judge),
        out_(out),
        facts_(std::move(facts)),
        symbols_(std::move(symbols)),
        users_(graph.size()) {
    for (const ir::Output& output : graph.outputs()) users_[output.node].push_back(graph.size());
    for (NodeId id = graph.size() - 1; id >= 0; --id) {
      if (users_[id].empty() && KindOf(graph[id].op) != ir::OpKind::kControl) continue;
      for (const NodeId operand : graph[id].operands) users_[operand].push_back(id);
    }
  }

  // Returns the slots of the outputs from number `first_output` on.
  absl::StatusOr<Slots> Run(absl::Span<const int> inputs, size_t first_output = 0) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const ir::Input& input = graph_.inputs()[i];
      if (input.is_symbol) symbols_.insert(input.name);
      Bind(input.node, inputs[i], input.declared.shape);
    }
    AddChecks(ir::GraphAccess::kStart);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (KindOf(graph_[id].op) != ir::OpKind::kControl) continue;
      WEFT_RETURN_IF_ERROR(AddControl(id));
      AddChecks(id);
    }
    std::vector<NodeId> outputs;
    for (size_t i = first_output; i < graph_.outputs().size(); ++i)
      outputs.push_back(graph_.outputs()[i].node);
    return Compute(outputs);
  }

 private:
  std::vector<Instruction>& code() { return out_.control.instructions; }
  int Here() { return static_cast<int>(code().size()); }
  int Add(Instruction instruction) {
    code().push_back(std::move(instruction));
    return Here() - 1;
  }
  Slots NewSlots(size_t count) {
    Slots slots(count);
    for (int& slot : slots) slot = out_.control.slots++;
    return slots;
  }

  void Bind(NodeId id, int slot, const ir::Shape& shape) {
    slot_of_[id] = slot;
    Instruction bind = {Kind::kBindDims, {slot}};
    bool any = false;
    for (const Expr& dim : shape) {
      const bool is_new = dim.IsSymbol() && symbols_.insert(dim.name()).second;
      bind.symbols.push_back(is_new ? dim.name() : "");
      facts_.Assume(Ge(dim, 0));
      any |= is_new;
    }
    if (any) Add(std::move(bind));
  }

  void AddChecks(NodeId after) {
    const absl::Span<const Check> checks = ir::GraphAccess::ChecksAfter(graph_, after);
    for (const Check& check : checks) facts_.Assume(check.condition);
    if (ir::GraphAccess::Depth(graph_) == 0 && after == ir::GraphAccess::kStart) {
      out_.control.checks.assign(checks.begin(), checks.end());
    } else if (!checks.empty()) {
      Add({.kind = Kind::kCheck, .checks = {checks.begin(), checks.end()}});
    }
  }

  // False if the value needs the device.
  bool AddReadOnHost(const Node& read) {
    if (read.binds.size() != 1 || slot_of_.contains(read.operands[0])) return false;
    const std::optional<HostValue> found =
        FindHostValue(graph_, read.operands[0], Expr::Symbol(read.binds[0]),
                      [&](NodeId id) { return slot_of_.contains(id); });
    if (!found) return false;
    symbols_.insert(read.binds[0]);
    Add({Kind::kRead, {slot_of_.at(found->source)}, {}, read.binds});
    Add({.kind = Kind::kSet, .symbols = read.binds, .values = {found->value}});
    return true;
  }

  absl::Status AddControl(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::kResult) {
      AddResult(id);
      return absl::OkStatus();
    }
    if (node.op == Op::kRead && AddReadOnHost(node)) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const Slots operands, Compute(node.operands));
    symbols_.insert(node.binds.begin(), node.binds.end());
    if (node.op == Op::kWhile || node.op == Op::kDraw)
      facts_.Assume(Ge(Expr::Symbol(node.binds[0]), 0));
    if (node.op == Op::kIf) return AddBranches(node, operands, results_[id]);
    if (node.op == Op::kWhile) return AddLoop(node, operands, results_[id]);
    Kind kind = node.op == Op::kRead ? Kind::kRead : Kind::kSet;
    if (node.op == Op::kDraw) kind = node.attrs.contains("unseeded") ? Kind::kEntropy : Kind::kDraw;
    Add({kind, operands, {}, node.binds, kind == Kind::kSet ? node.attr("values") : ir::Shape()});
    return absl::OkStatus();
  }

  absl::StatusOr<Slots> AddBody(const ir::Graph& body, absl::Span<const int> inputs,
                                size_t first_output = 0) {
    return Splitter(body, out_, facts_, symbols_, judge_).Run(inputs, first_output);
  }

  absl::Status AddBranches(const Node& node, absl::Span<const int> operands, Slots& results) {
    results = NewSlots(node.bodies[0]->outputs().size());
    const size_t split = node.bodies[0]->inputs().size();
    const int to_else = Add({.kind = Kind::kJump, .values = node.attr("condition")});
    WEFT_ASSIGN_OR_RETURN(const Slots yes, AddBody(*node.bodies[0], operands.first(split)));
    Add({Kind::kMove, yes, results});
    const int to_end = Add({.kind = Kind::kJump, .values = {0}});
    code()[to_else].target = Here();
    WEFT_ASSIGN_OR_RETURN(const Slots no, AddBody(*node.bodies[1], operands.subspan(split)));
    Add({Kind::kMove, no, results});
    code()[to_end].target = Here();
    return absl::OkStatus();
  }

  // Returns the slots of its outputs. `run` lacks those, and its target.
  Slots AddRun(ir::Graph graph, Instruction run) {
    run.outputs = NewSlots(graph.outputs().size());
    run.target = static_cast<int>(out_.graphs.size());
    out_.graphs.push_back(std::move(graph));
    return code()[Add(std::move(run))].outputs;
  }

  absl::Status AddLoop(const Node& node, Slots operands, Slots& results) {
    const ir::Graph& body = *node.bodies[0];
    const int64_t count = node.ints("carried")[0];
    results = NewSlots(body.outputs().size() - 1);
    const Slots carried(results.begin(), results.begin() + count);
    const std::string& trip = node.binds[0];
    const std::string again = trip + " goes on";
    const Expr number = Expr::Symbol(trip);
    const Expr limit = node.attr("limit")[0];
    const Expr goes_on = SymbolicValue(body, body.outputs()[0].node)->front();
    Add({Kind::kMove, {operands.begin(), operands.begin() + count}, carried});
    Add({.kind = Kind::kSet,
         .symbols = {trip, again},
         .values = {0, 1},
         .drops = {results.begin() + count, results.end()}});
    std::ranges::copy(carried, operands.begin());

    const int top = Add({.kind = Kind::kJump, .values = {Expr::Symbol(again)}});
    Add({.kind = Kind::kJump, .values = {Max(limit, number) - number}});
    const auto go_round = [&](const Slots& next, std::optional<Expr> made, const Expr& further) {
      ir::Shape rows = {goes_on.AsConstant().value_or(0) != 0 ? limit : 0};
      if (made) rows.push_back(*made);
      for (size_t i = count; i < results.size(); ++i) {
        Add({.kind = Kind::kStack,
             .inputs = {next[i]},
             .outputs = {results[i]},
             .values = rows,
             .origin = node.origin});
      }
      Add({Kind::kMove, {next.begin(), next.begin() + count}, carried});
      Add({.kind = Kind::kSet,
           .symbols = {trip, again},
           .values = {number + made.value_or(1), further}});
      Add({.kind = Kind::kJump, .values = {0}, .target = top});
    };
    const std::optional<StraightBody> straight = Straighten(node, facts_, symbols_);
    const TripsAtOnce at_once = straight ? judge_(straight->graph, straight->trips) : TripsAtOnce();
    if (straight && !straight->checks.empty())
      Add({.kind = Kind::kCheck, .checks = straight->checks});
    if (straight && at_once.suits != 0) {
      const ir::Trips& trips = out_.trips[out_.graphs.size()] = straight->trips;
      const int otherwise = Add({.kind = Kind::kJump, .values = {at_once.suits}});
      Add({Kind::kSet, {}, {}, {trips.count}, {Min(limit - number, at_once.most)}});
      const Slots next = AddRun(straight->graph, {Kind::kRun, operands});
      if (trips.stops) Add({Kind::kRead, {next.back()}, {}, {trips.count, again}});
      go_round(next, Expr::Symbol(trips.count), Expr::Symbol(again));
      code()[otherwise].target = Here();
    }
    if (at_once.suits != 1 && straight && !straight->trips.stops) {
      go_round(AddRun(straight->graph, {Kind::kRun, operands, {}, {trip}, {limit - number, count}}),
               limit - number, 1);
    } else if (at_once.suits != 1) {
      WEFT_ASSIGN_OR_RETURN(const Slots next, AddBody(body, operands, 1));
      go_round(next, std::nullopt, goes_on);
    }
    code()[top].target = code()[top + 1].target = Here();
    return absl::OkStatus();
  }

  void AddResult(NodeId id) {
    const Node& node = graph_[id];
    const Node& source = graph_[node.operands[0]];
    const int64_t index = node.ints("index")[0];
    int slot = results_[node.operands[0]][index];
    if (source.op == Op::kWhile && index >= source.ints("carried")[0]) {
      Instruction join = {Kind::kJoin, {slot}, NewSlots(1), {}, node.type.shape};
      for (Expr& dim : join.values) {
        if (dim.IsSymbol() && std::ranges::count(node.binds, dim.name()) > 0) dim = 0;
      }
      join.dtype = node.type.dtype;
      slot = code()[Add(std::move(join))].outputs[0];
    }
    Bind(id, slot, node.type.shape);
  }

  // Adds a region for those of `wanted` that are in no slot yet.
  absl::StatusOr<Slots> Compute(const std::vector<NodeId>& wanted) {
    std::set<NodeId> members;
    std::set<NodeId> exported;
    for (const NodeId id : wanted) {
      if (slot_of_.contains(id)) continue;
      exported.insert(id);
      const std::vector<NodeId> more = Ancestors(graph_, id, [&](NodeId n) {
        return members.contains(n) ||
               (slot_of_.contains(n) && !ir::GraphAccess::IsStatic(graph_, n));
      });
      members.insert(more.begin(), more.end());
    }
    std::set<NodeId> made_again;
    for (auto id = members.rbegin(); id != members.rend(); ++id) {
      const auto is_later = [&](NodeId user) {
        return !members.contains(user) || made_again.contains(user);
      };
      if (exported.contains(*id) || ir::GraphAccess::IsStatic(graph_, *id) ||
          std::ranges::none_of(users_[*id], is_later))
        continue;
      (IsSimpleView(graph_[*id].op) ? made_again : exported).insert(*id);
    }
    if (!members.empty()) WEFT_RETURN_IF_ERROR(AddRegion(members, exported));
    Slots slots;
    for (const NodeId id : wanted) slots.push_back(slot_of_.at(id));
    return slots;
  }

  absl::Status AddRegion(const std::set<NodeId>& members, const std::set<NodeId>& exported) {
    ir::Graph region = ir::GraphAccess::Knowing(facts_, symbols_);
    Instruction run = {.kind = Kind::kRun,
                       .outputs = NewSlots(exported.size()),
                       .target = static_cast<int>(out_.graphs.size())};
    const auto name = [&](NodeId id) { return absl::StrCat(graph_[id].name, "%", id); };
    std::map<NodeId, NodeId> mapped;
    for (const NodeId id : members) {
      Node node = graph_[id];
      for (NodeId& operand : node.operands) {
        if (!mapped.contains(operand)) {
          WEFT_ASSIGN_OR_RETURN(mapped[operand],
                                region.AddInput(name(operand), graph_[operand].type));
          run.inputs.push_back(slot_of_.at(operand));
        }
        operand = mapped[operand];
      }
      WEFT_ASSIGN_OR_RETURN(mapped[id], Annotate(region.Add(std::move(node)), graph_[id].origin));
    }
    for (const NodeId id : exported) {
      slot_of_[id] = run.outputs[region.outputs().size()];
      region.AddOutput(name(id), mapped[id]);
    }
    out_.graphs.push_back(std::move(region));
    Add(std::move(run));
    return absl::OkStatus();
  }

  const ir::Graph& graph_;
  TripJudge judge_;
  Regions& out_;
  Facts facts_;
  std::set<std::string> symbols_;
  std::vector<std::vector<NodeId>> users_;  // Those that are live.
  std::map<NodeId, int> slot_of_;
  std::map<NodeId, Slots> results_;  // Of each if and while.
};

// Empties each slot after its last use or, if it was filled before a loop that uses it, after that.
void AddDrops(Control& control, const Slots& inputs, const Slots& outputs) {
  std::vector<Instruction>& code = control.instructions;
  const auto count = static_cast<int>(code.size());
  std::vector<std::pair<int, int>> lives(control.slots, {count, 0});
  for (int at = 0; at < count; ++at) {
    for (const Slots* slots : {&code[at].inputs, &code[at].outputs, &code[at].drops}) {
      for (const int slot : *slots)
        lives[slot] = {slot < std::ssize(inputs) ? -1 : std::min(lives[slot].first, at), at};
    }
    if (code[at].kind != Kind::kJump || code[at].target > at) continue;
    for (auto& [first, last] : lives)
      last = first < code[at].target && last >= code[at].target ? at : last;
  }
  for (const int slot : outputs) lives[slot].second = count;
  for (int slot = 0; slot < control.slots; ++slot) {
    if (lives[slot].first < count && lives[slot].second + 1 < count)
      code[lives[slot].second + 1].drops.push_back(slot);
  }
}

}  // namespace

absl::StatusOr<Regions> SplitIntoRegions(const ir::Graph& graph, const std::set<std::string>& given,
                                         TripJudge judge) {
  Regions out;
  Facts facts;
  for (const std::string& size : given) facts.Assume(Ge(Expr::Symbol(size), 0));
  Slots inputs(graph.inputs().size());
  for (int& slot : inputs) slot = out.control.slots++;
  WEFT_ASSIGN_OR_RETURN(const Slots outputs, Splitter(graph, out, facts, given, judge).Run(inputs));
  out.control.instructions.push_back({Kind::kReturn, outputs});
  AddDrops(out.control, inputs, outputs);
  return out;
}

}  // namespace weft::compiler
