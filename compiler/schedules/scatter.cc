// A scatter is two launches: one writes the data, and one puts the updates in. For rows that are
// added, the second is:
//
//     for (int k = 0; k < updates; ++k) {
//       const long i = indices[k];
//       if (i >= -rows && i < rows) y[i < 0 ? i + rows : i][column] += update[k][column];
//       else atomic_min(status, first_fault);
//     }
#include <algorithm>
#include <map>

#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {

namespace {

// Updates that may meet are shared out by where they land: each of `count` work-items looks at them
// all, and makes those for its own places. Unlike atomics, that keeps their order.
struct Owner {
  Expr number = 0;
  Expr count = 1;
};

void Update(Emitter& emitter, const Index& index, const Owner& owner) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const Dims axes = node.ints("axes");
  Index at(axes.size());
  std::map<int, Val> unchecked;
  for (int axis = 0, next = 2; axis < std::ssize(axes); ++axis) {
    if (axes[axis] >= 0) {
      at[axis] = index[axes[axis]];
    } else {
      unchecked[axis] = emitter.Emit(node.operands[next++], index);
    }
  }
  WithinData(emitter, node, at, unchecked, [&](const Index& place) {
    Expr key = 0;
    for (const auto& entry : unchecked)
      key = key * code.Size(node.type.shape[entry.first]) + place[entry.first];
    const Predicate is_own = owner.count == 1
                                 ? Predicate()
                                 : Predicate(absl::StrCat(code.Int(Mod(key, owner.count)),
                                                          " == ", code.Int(owner.number)));
    code.If(is_own, [&] {
      Val value = emitter.Emit(node.operands[1], index);
      const Accessor result = emitter.Root();
      if (const int64_t combine = node.ints("combine")[0]; combine != 0)
        value =
            Apply(code, ir::ScatterCombiner(combine), node.type.dtype, {result.Load(place), value});
      result.Store(place, value);
    });
  });
}

Launch CopyData(const Task& task) {
  const ir::Shape& shape = task.anchor().type.shape;
  const Layout& layout = task.layout(task.group().root());
  return SweepLaunch(task, "elementwise",
                     {shape, layout, layout.InnermostAxis(shape), task.profile().lanes}, 0,
                     [](Emitter& emitter, const Index& index, const Cooperation&) {
                       emitter.Finish(index, emitter.Emit(emitter.anchor().operands[0], index));
                     });
}

// Loops over `axes` of the updates, from number `next` on.
void UpdateAlong(Emitter& emitter, const Dims& axes, size_t next, Index index, const Owner& owner) {
  if (next == axes.size()) {
    Update(emitter, index, owner);
    return;
  }
  Code& code = emitter.code();
  code.For("k", code.Size(emitter.operand(1).type.shape[axes[next]]), [&](const Expr& k) {
    index[axes[next]] = k;
    UpdateAlong(emitter, axes, next + 1, index, owner);
  });
}

// Whether the updates along the last axis go side by side.
bool MovesRows(const Task& task) {
  const ir::Node& node = task.anchor();
  const auto is_spread = [&](ir::NodeId id) {
    const ir::Node& index = task.graph()[id];
    return index.op == ir::Op::kBroadcast && !task.IsLoaded(id) &&
           task.graph()[index.operands[0]].type.shape.back() == 1;
  };
  return task.operand(1).type.rank() > 0 &&
         node.ints("axes").back() == task.operand(1).type.rank() - 1 &&
         std::all_of(node.operands.begin() + 2, node.operands.end(), is_spread);
}

Launch PutUpdates(const Task& task) {
  const ir::Node& node = task.anchor();
  const ir::Shape& shape = task.operand(1).type.shape;
  // Updates that combine may meet at one place unless they differ along an axis that the data
  // shares. A work-item takes those that may meet in order.
  ir::Shape apart = shape;
  Dims serial;
  for (int axis = 0; axis < std::ssize(shape) && node.ints("combine")[0] != 0; ++axis) {
    if (std::ranges::count(node.ints("axes"), axis) > 0) continue;
    serial.push_back(axis);
    apart[axis] = 1;
  }
  Expr owners = 1;
  if (!serial.empty() && task.profile().least_work_items > 0) {
    constexpr int64_t kLeastUpdates = 16;  // For each owner.
    const Expr items = Max(Product(apart), 1);
    owners = apart[serial[0]] =
        task.graph().facts().Simplify(Max(Min(FloorDiv(task.profile().least_work_items / 2, items),
                                              FloorDiv(Product(shape), items * kLeastUpdates)),
                                          1));
  }
  const int rank = task.operand(1).type.rank();
  const Sweep sweep = {Product(shape) == 0 ? shape : apart, Layout::RowMajor(rank), rank - 1,
                       MovesRows(task) ? task.profile().lanes : 1, serial.empty() ? 1 : 256};
  const auto visit = [serial, owners](Emitter& emitter, const Index& index, const Cooperation&) {
    UpdateAlong(emitter, serial, 0, index,
                owners == 1 ? Owner() : Owner{index[serial[0]], emitter.code().Size(owners)});
  };
  return SweepLaunch(task, "scatter", sweep, Product(shape) * owners, visit);
}

}  // namespace

Schedule ScheduleScatter(const Task& task) {
  if (WritesInPlace(task.anchor())) return {{{{PutUpdates(task)}}}, {.reads_result = true}};
  return {{{{CopyData(task), PutUpdates(task)}}}, {.reads_result = true}};
}

}  // namespace weft::compiler
