#include "weft/compiler/decisions/trip_plan.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/decisions/quantised.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::OpKind;

constexpr int kNoAxis = TripKernel::kNoAxis;

// Limits on one kernel: a tensor takes 12 of its 1,024 bytes of arguments, and two of its 128.
constexpr int kMostTensors = 40;
constexpr int kMostNodes = 600;

// Work is counted in multiply-adds.
constexpr int64_t kElementWork = 4;  // Of an elementwise op.
constexpr int64_t kStageWork = 256;  // Of a barrier, and of waiting for memory after it.
constexpr int64_t kLaunchWork = 1 << 26;
// A loop that stops passes over the rest of its launch's trips, and the host waits after each.
constexpr int64_t kMostTripsThatStop = 256;

bool CanCompute(const Node& node) {
  const OpKind kind = KindOf(node.op);
  return (!IsAnchor(node.op) || node.op == Op::kMatMul || kind == OpKind::kReduce) &&
         std::ranges::count(node.type.shape, 0) == 0;
}

// The axis of the node's result whose index is that of `axis` of operand `i`, if there is one.
int FollowAxis(const ir::Graph& graph, const Node& node, size_t i, int axis) {
  const absl::Span<const Expr> from = graph[node.operands[i]].type.shape;
  const absl::Span<const Expr> to = node.type.shape;
  switch (node.op) {
    case Op::kTranspose: {
      const Dims perm = node.ints("perm");
      return static_cast<int>(std::ranges::find(perm, axis) - perm.begin());
    }
    case Op::kReshape:
      for (int j = 0; j < std::ssize(to); ++j) {
        if (to[j] == from[axis] && Product(to.first(j)) == Product(from.first(axis))) return j;
      }
      return kNoAxis;
    case Op::kSlice:
      return node.attr("starts")[axis] == 0 && node.attr("steps")[axis] == 1 ? axis : kNoAxis;
    case Op::kPad:
      return node.attr("low")[axis] == 0 ? axis : kNoAxis;
    case Op::kConcat:
      return node.attr("axis")[0] != axis ? axis : kNoAxis;
    case Op::kGather:
      return i > 0 ? axis : static_cast<int>(node.ints("axes")[axis]);
    case Op::kMatMul:
      return axis + (i == 0 ? 1 : 2) < std::ssize(from) ? axis : kNoAxis;
    case Op::kBroadcast:
      return axis;
    default:
      return KindOf(node.op) == OpKind::kElementwise || KindOf(node.op) == OpKind::kReduce
                 ? axis
                 : kNoAxis;
  }
}

// For each node, the axis along which its rows lie, such that a row of anything that the kernel
// writes is read only for the same row. Nothing if there is no such choice.
std::optional<std::vector<int>> FindRows(const ir::Graph& graph, const TripKernel& kernel,
                                         const Expr& rows) {
  std::vector<bool> written(graph.size());
  for (const auto* list : {&kernel.states, &kernel.stages, &kernel.stacks}) {
    for (const NodeId id : *list) written[id] = true;
  }
  std::vector<int> axes(graph.size(), kNoAxis);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (axes[node.operands[i]] == kNoAxis) continue;
      const int axis = FollowAxis(graph, node, i, axes[node.operands[i]]);
      if (axis == kNoAxis || node.type.shape[axis] != rows ||
          (axes[id] != kNoAxis && axes[id] != axis))
        return std::nullopt;
      axes[id] = axis;
    }
    if (!written[id] || axes[id] != kNoAxis) continue;
    axes[id] = static_cast<int>(std::ranges::find(node.type.shape, rows) - node.type.shape.begin());
    if (axes[id] + (node.op == Op::kMatMul ? 1 : 0) >= node.type.rank()) return std::nullopt;
  }
  for (size_t i = 0; i < kernel.states.size(); ++i) {
    const int next = axes[kernel.nexts[i]];
    if (next != kNoAxis && next != axes[kernel.states[i]]) return std::nullopt;
  }
  return axes;
}

void ChooseRows(const ir::Graph& graph, TripKernel& kernel) {
  kernel.row_axes.assign(graph.size(), kNoAxis);
  if (kernel.states.empty() || kernel.again) return;
  for (const Expr& dim : graph[kernel.states[0]].type.shape) {
    if (dim == 1) continue;
    if (std::optional<std::vector<int>> axes = FindRows(graph, kernel, dim)) {
      kernel.rows = dim;
      kernel.row_axes = *std::move(axes);
      return;
    }
  }
}

// How long a work-group takes over one row of a stage.
Expr WorkOf(const ir::Graph& graph, const std::vector<bool>& stored, const Profile& profile,
            NodeId stage, int row_axis) {
  const auto computed = [&](NodeId from) {
    return Ancestors(graph, from, [&](NodeId id) { return id != stage && stored[id]; });
  };
  const Node& node = graph[stage];
  int64_t each = kElementWork;
  for (const NodeId id : computed(stage))
    each += KindOf(graph[id].op) == OpKind::kElementwise ? kElementWork : 0;
  ir::Shape shape = node.type.shape;
  if (row_axis != kNoAxis) shape[row_axis] = 1;
  if (!IsAnchor(node.op)) return Product(shape) * each;
  // Each sum is one work-item's.
  const Expr sums = Max(Product(shape), profile.work_group_size);
  if (node.op != Op::kMatMul) return sums * ReducedCount(graph, node) * each;
  // Columns that do not lie side by side are loaded one by one.
  const bool gathers = std::ranges::any_of(
      computed(node.operands[1]), [&](NodeId id) { return graph[id].op == Op::kTranspose; });
  return sums * graph[node.operands[0]].type.shape.back() * (gathers ? 16 : 1);
}

std::vector<bool> FindStored(const ir::TripGraph& trip) {
  ir::Graph all = trip.graph;
  for (const NodeId next : trip.nexts) all.AddOutput("", next);
  all.AddOutput("", trip.again.value_or(trip.progress));
  all.AddOutput("", trip.progress);
  std::vector<bool> stored = Fuse(all, FindQuantisedWeights(all)).stored;
  for (NodeId id = 0; id < all.size(); ++id) stored[id] = stored[id] || IsAnchor(all[id].op);
  if (trip.counter) stored[*trip.counter] = false;
  return stored;
}

}  // namespace

std::optional<TripPlan> PlanTrips(const ir::Graph& body, const ir::Trips& trips,
                                  const Profile& profile) {
  if (body.size() > kMostNodes || !std::ranges::all_of(body.nodes(), CanCompute))
    return std::nullopt;
  std::optional<ir::TripGraph> trip = MakeTripGraph(body, trips);
  if (!trip) return std::nullopt;
  TripPlan plan = {.stored = FindStored(*trip), .group = {{trip->progress}}};
  if (std::ranges::count(plan.stored, true) > kMostTensors) return std::nullopt;
  const ir::Graph& graph = plan.graph = std::move(trip->graph);
  plan.group.result = {DType::kI64};
  TripKernel& kernel = plan.group.trips.emplace(TripKernel{.count = Expr::Symbol(trips.count),
                                                           .counter = trip->counter,
                                                           .states = trip->states,
                                                           .nexts = trip->nexts,
                                                           .stacks = trip->stacks,
                                                           .again = trip->again});
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (plan.stored[id] && graph[id].op != Op::kInput && graph[id].op != Op::kConst &&
        id != trip->progress && !IsOutput(graph, id))
      kernel.stages.push_back(id);
  }
  ChooseRows(graph, kernel);

  Expr row = 0;
  for (const auto* list : {&kernel.states, &kernel.stages}) {
    for (const NodeId id : *list)
      row = row + WorkOf(graph, plan.stored, profile, id, kernel.row_axes[id]);
  }
  for (const NodeId id : kernel.stacks) {
    row = row + WorkOf(graph, plan.stored, profile, graph[id].operands[0], kernel.row_axes[id]);
  }
  kernel.work = graph.facts().Simplify(row * kernel.rows);
  plan.suits = graph.facts().Simplify(Min(Max(profile.trip_work + 1 - row, 0), 1));
  const Expr stages = kStageWork * profile.work_group_size * (std::ssize(kernel.stages) + 1);
  plan.most_trips = Max(FloorDiv(kLaunchWork, kernel.work + stages), 1);
  if (trips.stops) plan.most_trips = Min(plan.most_trips, kMostTripsThatStop);
  if (!plan.suits.valid() || !plan.most_trips.valid()) return std::nullopt;
  return plan;
}

}  // namespace weft::compiler
