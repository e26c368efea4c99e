// Many trips of a loop in one launch. A work-group takes some rows of the batch through all the
// trips. Its items share each stage of a trip, and meet at a barrier after it. For a simple RNN:
//
//     for (int i = id; i < 128; i += 64) state[row][i] = initial[row][i];
//     barrier(CLK_GLOBAL_MEM_FENCE);
//     for (int t = 0; t < count; ++t) {
//       for (int i = id; i < 32; i += 64) sums4[row][i] = sum over k of state[row][k] * w4[k][i];
//       barrier(CLK_GLOBAL_MEM_FENCE);
//       for (int i = id; i < 128; i += 64) next[row][i] = tanh(sums[row][i] + x[t][row][i]);
//       barrier(CLK_GLOBAL_MEM_FENCE);
//       for (int i = id; i < 128; i += 64) stack[t][row][i] = next[row][i];
//       barrier(CLK_GLOBAL_MEM_FENCE);
//       for (int i = id; i < 128; i += 64) state[row][i] = next[row][i];
//       barrier(CLK_GLOBAL_MEM_FENCE);
//     }
//
// On a CPU the group is one work-item, which takes vectors and needs no barrier.
#include <algorithm>
#include <utility>
#include <vector>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::Op;

// Rows of a product that share each load of its right operand.
constexpr int kMostTileRows = 4;
// A GPU would have too few work-groups if fewer rows than this were taken in tiles.
constexpr int64_t kLeastTiledRowsOfGroups = 32;
// A work-group takes about this many elements of a state, where rows are shorter.
constexpr int64_t kGroupElements = 256;

struct Plan {
  int items = 1;  // In a work-group.
  int lanes = 1;
  // A product's tile.
  int tile_rows = 1;
  int tile_vectors = 1;
  Expr group_rows = 1;  // A graph expression.
};

// The part of a tensor that a work-group computes.
struct Box {
  Index origin;
  Index extents;
};

Index operator+(Index a, const Index& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = a[i] + b[i];
  return a;
}

class TripWriter {
 public:
  TripWriter(Emitter& emitter, const Plan& plan)
      : emitter_(emitter),
        code_(emitter.code()),
        graph_(emitter.graph()),
        kernel_(*emitter.group().trips),
        plan_(plan) {}

  void Write() {
    for (const auto* list : {&kernel_.states, &kernel_.stages, &kernel_.stacks}) {
      for (const NodeId id : *list) Tensor(id);
    }
    const Index item = code_.WorkItem();
    // PoCL 3.1 miscompiles a loop of one trip or none before the first barrier, too.
    if (plan_.items > 1) code_.Barrier();
    id_ = item[1];
    const Expr all = code_.Size(kernel_.rows);
    const Expr most = code_.Size(plan_.group_rows);
    first_row_ = code_.NameIndex("row", code_.Int(item[0] * most), all);
    rows_ = most == 1 || Mod(all, most) == 0 ? most : code_.Simplify(Min(most, all - first_row_));
    Stage([&] {
      for (const NodeId state : kernel_.states) Store(state, BoxOf(state));
    });
    if (!kernel_.again) {
      code_.For("trip", code_.Size(kernel_.count), [&](const Expr& trip) { WriteTrip(trip); });
      return;
    }
    // A barrier cannot stand in a branch, so the loop goes on to its end with nothing to do.
    const Val made = Variable(code_, Literal(DType::kI64, 0), 1);
    const Val going = Variable(code_, Literal(DType::kBool, 1), 1);
    going_ = Predicate(going.text);
    code_.For("trip", code_.Size(kernel_.count), [&](const Expr& trip) {
      const Val again = WriteTrip(trip);
      code_.Line(made.text, " += ", going.text, ";");
      Assign(code_, going, again);
    });
    code_.If(code_.AtMost(id_, 0), [&] {
      emitter_.Root().Store({0}, made);
      emitter_.Root().Store({1}, Apply(code_, Op::kCast, DType::kI64, {going}));
    });
  }

 private:
  // Returns whether to go on.
  Val WriteTrip(const Expr& trip) {
    if (const std::optional<NodeId> counter = kernel_.counter) {
      const Val first = emitter_.Compute(*counter, {});
      emitter_.Bind(*counter,
                    Let(code_, DType::kI64, 1, absl::StrCat(first.text, " + ", code_.Int(trip))));
    }
    for (const NodeId stage : kernel_.stages) Stage([&] { Store(stage, BoxOf(stage)); });
    Val again = Literal(DType::kBool, 1);
    if (!kernel_.stacks.empty() || kernel_.again) {
      Stage([&] {
        for (const NodeId stack : kernel_.stacks) {
          Box box = BoxOf(stack);
          box.origin[0] = trip;
          box.extents[0] = 1;
          Store(stack, box);
        }
      });
    }
    if (kernel_.again)
      again = Apply(code_, Op::kCast, DType::kBool, {emitter_.Emit(*kernel_.again, {})});
    Stage([&] {
      for (size_t i = 0; i < kernel_.states.size(); ++i) {
        const NodeId state = kernel_.states[i];
        ForEachElement(BoxOf(state), true, [&](const Index& index) {
          Tensor(state).Store(index, emitter_.Emit(kernel_.nexts[i], index));
        });
      }
    });
    return again;
  }

  // The barrier comes last. Where a branch that only some items take leads straight to the loop's
  // own, PoCL 3.1 takes it the same way in all.
  void Stage(Code::Block work) {
    code_.If(going_, work);
    if (plan_.items > 1) code_.Barrier(/*global=*/true);
  }

  Accessor Tensor(NodeId id) {
    Index index(graph_[id].type.rank());
    return *emitter_.Locate(id, index);  // NOLINT(bugprone-unchecked-optional-access): stored.
  }

  Box BoxOf(NodeId id) {
    Box box = {Index(graph_[id].type.rank()), code_.Sizes(graph_[id].type.shape)};
    if (const int axis = kernel_.row_axes[id]; axis != TripKernel::kNoAxis) {
      box.origin[axis] = first_row_;
      box.extents[axis] = rows_;
    }
    return box;
  }

  // The items take the indices below `extents` in turns.
  void Share(const Index& extents, Code::BlockOf<Index> visit) {
    if (std::ranges::count(extents, 0) > 0) return;
    if (plan_.items == 1) {
      code_.ForAll("i", extents, visit);
      return;
    }
    // All make the same number of turns: PoCL 3.1 loses stores in loops whose ends differ by item.
    const Expr count = Product(extents);
    code_.For("turn", CeilDiv(count, plan_.items), [&](const Expr& turn) {
      const Expr flat = turn * plan_.items + id_;
      code_.If(code_.AtMost(flat, count - 1), [&] {
        visit(code_.Unflatten(code_.NameIndex("i", code_.Int(flat), count), extents));
      });
    });
  }

  // With `in_lanes`, an item that has the group to itself takes vectors along the innermost axis.
  void ForEachElement(const Box& box, bool in_lanes, Code::BlockOf<Index> visit) {
    const int axis =
        Layout::RowMajor(static_cast<int>(box.extents.size())).InnermostAxis(box.extents);
    if (!in_lanes || plan_.items > 1 || axis < 0) {
      Share(box.extents, [&](const Index& at) { visit(box.origin + at); });
      return;
    }
    Index lines = box.extents;
    const Expr length = std::exchange(lines[axis], 1);
    Share(lines, [&](Index at) {
      ForEachVector(code_, length, LanesFor(length, plan_.lanes), {}, [&](const Expr& position) {
        at[axis] = position;
        visit(box.origin + at);
      });
    });
  }

  void Store(NodeId id, const Box& box) {
    if (graph_[id].op == Op::kMatMul) {
      StoreProduct(id, box);
    } else if (KindOf(graph_[id].op) == ir::OpKind::kReduce) {
      StoreReduction(id, box);
    } else {
      ForEachElement(box, true, [&](const Index& index) {
        Tensor(id).Store(index, emitter_.Compute(id, index));
      });
    }
  }

  void StoreReduction(NodeId id, const Box& box) {
    const ir::Node& node = graph_[id];
    const Op combiner = Combiner(node.op);
    const ir::Shape& full = graph_[node.operands[0]].type.shape;
    Box folded = {{}, Index(full.size(), 1)};
    for (const int64_t axis : node.ints("axes")) folded.extents[axis] = code_.Size(full[axis]);
    const int inner = Layout::RowMajor(node.type.rank()).InnermostAxis(full);
    const bool along = plan_.items == 1 && inner >= 0 && folded.extents[inner] != 1;
    const Expr length = along ? std::exchange(folded.extents[inner], 1) : 1;
    const int lanes = LanesFor(length, plan_.lanes);
    ForEachElement(box, !along, [&](const Index& index) {
      const Val identity = Literal(IdentityOf(combiner, node.type.dtype));
      const Val total = Variable(code_, identity, code_.lanes());
      const Val vector = lanes > 1 ? Variable(code_, identity, lanes) : total;
      code_.ForAll("k", folded.extents, [&](Index at) {
        ForEachVector(code_, length, lanes, {}, [&](const Expr& position) {
          if (along) at[inner] = position;
          const Val& into = code_.lanes() > 1 ? vector : total;
          const Val term = emitter_.Emit(node.operands[0], index + at);
          Assign(code_, into, Apply(code_, combiner, into.dtype, {into, term}));
        });
      });
      Tensor(id).Store(index, lanes > 1 ? Apply(code_, combiner, total.dtype,
                                                {total, FoldLanes(code_, combiner, vector)})
                                        : total);
    });
  }

  // Cuts the box into tiles: whole ones, and then smaller ones for what is left.
  void StoreProduct(NodeId id, const Box& box) {
    const size_t last = box.extents.size() - 1;
    const bool has_rows = graph_[graph_[id].operands[1]].type.rank() <= graph_[id].type.rank();
    size_t axis = last - (has_rows ? 1 : 0);
    while (has_rows && box.extents[axis] == 1 &&
           static_cast<int>(axis) + 2 > graph_[graph_[id].operands[1]].type.rank())
      --axis;
    Box rest = box;
    for (const int height : {has_rows ? plan_.tile_rows : 1, 1}) {
      Box tiles = rest;
      if (height > 1) {
        tiles.extents[axis] = code_.Simplify(FloorDiv(rest.extents[axis], height));
        rest.origin[axis] = rest.origin[axis] + tiles.extents[axis] * height;
        rest.extents[axis] = code_.Simplify(Mod(rest.extents[axis], height));
      }
      Expr columns = box.extents[last];
      for (int width = plan_.lanes * plan_.tile_vectors; width > 0 && columns != 0; width /= 2) {
        if (!columns.is_constant() && width > 1 && width < plan_.lanes) continue;
        tiles.extents[last] = code_.Simplify(FloorDiv(columns, width));
        Share(tiles.extents, [&](Index at) {
          at[axis] = at[axis] * height;
          at[last] = at[last] * width;
          StoreTile(id, tiles.origin + at, axis, height, width);
        });
        tiles.origin[last] = tiles.origin[last] + tiles.extents[last] * width;
        columns = code_.Simplify(Mod(columns, width));
      }
      if (height == 1) break;
    }
  }

  void StoreTile(NodeId id, const Index& corner, size_t row_axis, int height, int width) {
    const ir::Node& node = graph_[id];
    const NodeId right = node.operands[1];
    const int lanes = std::min(width, plan_.lanes);
    const int vectors = width / lanes;
    code_.InLanes(lanes, [&](const Expr& lane) {
      const auto place = [&](int i) {
        Index index = corner;
        index[row_axis] = index[row_axis] + i / vectors;
        index.back() = index.back() + int64_t{i % vectors} * lanes + lane;
        return index;
      };
      std::vector<Val> sums(static_cast<size_t>(height) * vectors);
      for (Val& sum : sums) sum = Variable(code_, Literal(node.type.dtype, 0), lanes);
      code_.Hoist(corner);
      code_.For("k", code_.Size(graph_[node.operands[0]].type.shape.back()), [&](const Expr& k) {
        std::vector<Val> weights;
        for (int i = 0; i < vectors; ++i) {
          Index index(corner.begin(), corner.begin() + graph_[right].type.rank() - 2);
          index.insert(index.end(), {k, place(i).back()});
          weights.push_back(graph_[right].op == Op::kConst ? emitter_.Weights(right).Load(index)
                                                           : emitter_.Emit(right, index));
        }
        for (int i = 0; i < std::ssize(sums); ++i) {
          Index index = place(i);
          index.back() = k;
          MultiplyAdd(code_, sums[i], emitter_.Emit(node.operands[0], index), weights[i % vectors]);
        }
      });
      for (int i = 0; i < std::ssize(sums); ++i) Tensor(id).Store(place(i), sums[i]);
    });
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Graph& graph_;
  const TripKernel& kernel_;
  const Plan& plan_;
  // Kernel expressions: of this item in its group, and of the group's rows.
  Expr id_;
  Expr first_row_;
  Expr rows_;
  Predicate going_;
};

}  // namespace

Schedule ScheduleTrips(const Task& task) {
  const Profile& profile = task.profile();
  const ir::Graph& graph = task.graph();
  const TripKernel& kernel = *task.group().trips;
  Plan plan = {.items = profile.lockstep ? profile.work_group_size : 1, .lanes = profile.lanes};
  // Four vectors of sums keep a CPU busy with one row.
  plan.tile_vectors = profile.lockstep ? 1 : 4;
  plan.tile_rows = std::clamp(profile.tiles[0].rows * profile.tiles[0].vectors / plan.tile_vectors,
                              1, kMostTileRows);
  Variant variant;
  bool has_product = false;
  for (const NodeId id : kernel.stages) {
    if (graph[id].op != Op::kMatMul) continue;
    has_product = true;
    const ir::Node& right = graph[graph[id].operands[1]];
    if (right.op != Op::kConst) continue;
    const int last = right.type.rank() - 1;
    Layout layout = Layout::RowMajor(last + 1);
    if (!profile.lockstep) {
      std::swap(layout.order[last - 1], layout.order[last]);
      layout = {layout.order, last, int64_t{plan.lanes} * plan.tile_vectors};
    }
    variant.tensors.weights[graph[id].operands[1]] = {right.value.dims(), layout};
  }
  if (has_product) {
    const int64_t least = profile.lockstep ? kLeastTiledRowsOfGroups : plan.tile_rows;
    plan.group_rows =
        plan.tile_rows - (plan.tile_rows - 1) * IsAtMost(task, kernel.rows, least - 1);
  } else if (kernel.rows != 1) {
    ir::Shape row = graph[kernel.states[0]].type.shape;
    row[kernel.row_axes[kernel.states[0]]] = 1;
    plan.group_rows = CeilDiv(kGroupElements, Product(row).AsConstant().value_or(kGroupElements));
  }
  if (kernel.rows.is_constant()) plan.group_rows = Min(plan.group_rows, kernel.rows);
  variant.launches.push_back(
      {.name = "trips",
       .grid = {{CeilDiv(kernel.rows, Max(plan.group_rows, 1)), plan.items}, plan.items},
       .flops = 2 * kernel.work * kernel.count,
       .write = [plan](Emitter& emitter) { TripWriter(emitter, plan).Write(); },
       .written = static_cast<int>(1 + kernel.states.size() + kernel.stages.size() +
                                   kernel.stacks.size())});
  return {{std::move(variant)}};
}

}  // namespace weft::compiler
