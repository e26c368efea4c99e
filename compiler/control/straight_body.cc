#include "weft/compiler/control/straight_body.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/passes/rewrite.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::Op;

bool UsesOnly(const std::vector<Expr>& list, const std::set<std::string>& symbols) {
  std::set<std::string> used;
  for (const Expr& e : list) e.CollectSymbols(used);
  return std::ranges::includes(symbols, used);
}

// The tensor that is 0 for the loop to stop.
std::optional<NodeId> ConditionOf(const ir::Graph& body, const Expr& again) {
  NodeId condition = body.outputs()[0].node;
  for (const ir::Node& node : body.nodes()) {
    if (KindOf(node.op) != ir::OpKind::kControl) continue;
    if (node.op != Op::kRead || node.binds.size() != 1 || again != Expr::Symbol(node.binds[0]))
      return std::nullopt;
    condition = node.operands[0];
  }
  return condition;
}

}  // namespace

std::optional<StraightBody> Straighten(const ir::Node& loop, Facts facts,
                                       std::set<std::string> symbols) {
  const ir::Graph& body = *loop.bodies[0];
  const std::string& trip = loop.binds[0];
  const Expr again = SymbolicValue(body, body.outputs()[0].node).value_or(ir::Shape{0})[0];
  const std::optional<NodeId> condition = ConditionOf(body, again);
  if (!condition) return std::nullopt;
  StraightBody straight = {.trips = {trip, trip + " and more",
                                     static_cast<int>(loop.ints("carried")[0]),
                                     again.AsConstant().value_or(0) == 0}};
  std::set<std::string> steady = symbols;
  steady.erase(trip);
  Facts in_range = facts;
  in_range.Assume(Lt(Expr::Symbol(trip), loop.attr("limit")[0]));
  for (const Check& check : body.checks()) {
    if (UsesOnly({check.condition.lhs, check.condition.rhs}, steady)) {
      straight.checks.push_back(check);
    } else if (!in_range.Proves(check.condition)) {
      return std::nullopt;
    }
    facts.Assume(check.condition);
  }
  facts.Assume(Ge(Expr::Symbol(straight.trips.count), 1));
  symbols.insert(straight.trips.count);

  std::vector<NodeId> outputs;
  for (size_t i = 1; i < body.outputs().size(); ++i) outputs.push_back(body.outputs()[i].node);
  if (straight.trips.stops) outputs.push_back(*condition);
  if (outputs.empty()) return std::nullopt;
  std::vector<bool> live(body.size());
  for (const NodeId id : outputs) live[id] = true;
  for (NodeId id = body.size() - 1; id >= 0; --id) {
    for (const NodeId operand : body[id].operands) live[operand] = live[operand] || live[id];
  }
  ir::Graph graph = ir::GraphAccess::Knowing(std::move(facts), symbols);
  std::vector<NodeId> mapped(body.size(), -1);
  for (NodeId id = 0; id < body.size(); ++id) {
    ir::Node node = body[id];
    if (!live[id] && node.op != Op::kInput) continue;
    if (!UsesOnly(node.type.shape, steady) || !std::ranges::all_of(node.attrs, [&](const auto& a) {
          return UsesOnly(a.second, symbols);
        }))
      return std::nullopt;
    for (NodeId& operand : node.operands) operand = mapped[operand];
    const absl::StatusOr<NodeId> added =
        node.op == Op::kInput ? graph.AddInput(node.name, node.type) : graph.Add(std::move(node));
    if (!added.ok()) return std::nullopt;
    mapped[id] = *added;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const NodeId id = mapped[outputs[i]];
    if (std::cmp_less(i, straight.trips.carried) &&
        graph[id].type != graph[graph.inputs()[i].node].type)
      return std::nullopt;
    graph.AddOutput(absl::StrCat(graph[id].name, "%", outputs[i], ".", i), id);
  }
  absl::StatusOr<ir::Graph> simple = ir::SimplifyOwned(std::move(graph));
  if (!simple.ok()) return std::nullopt;
  straight.graph = *std::move(simple);
  return straight;
}

}  // namespace weft::compiler
