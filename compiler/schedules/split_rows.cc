// A GPU would be all but idle on a reduction of a few long rows. So each reduction of the group
// takes two launches: many work-items fold every n-th element of a row,
//
//     for (int i = part; i < length; i += parts) total = total + x[row][i];
//     partial[row][part] = total;
//
// and a work-group folds what they stored. A last launch computes the rest, element by element.
#include <algorithm>

#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

// Rows are split if there are at most this many, and a work-item would take more steps than that.
constexpr int64_t kMostRows = 64;
constexpr int64_t kMostSteps = 512;

struct Split {
  explicit Split(const Task& task);

  // Reduction number `i` has the temporaries 2 * i, for its parts, and 2 * i + 1.
  void BindFirst(Emitter& emitter, size_t count, Index index) const;
  void FoldPart(Emitter& emitter, size_t i) const;
  void FoldParts(Emitter& emitter, size_t i, int64_t group_size) const;

  std::vector<ir::NodeId> reductions;
  ir::NodeId last = kNoNode;  // The member before the first view.
  ir::Shape kept;
  Dims axes;  // The reduced ones, outermost in memory first.
  ir::Shape reduced;
  Expr parts;
};

Split::Split(const Task& task) : kept(task.anchor().type.shape) {
  for (const ir::NodeId id : task.group().members) {
    if (IsInvertibleView(task.graph()[id].op)) break;
    if (KindOf(task.graph()[id].op) == ir::OpKind::kReduce) reductions.push_back(id);
    last = id;
  }
  for (const int64_t axis : task.layout(task.anchor().operands[0]).order) {
    if (task.operand(0).type.shape[axis] == kept[axis]) continue;
    axes.push_back(axis);
    reduced.push_back(task.operand(0).type.shape[axis]);
  }
  // The longest rows take more, which keeps the rounding error of a sum small.
  const Expr length = Product(reduced);
  parts = Max(Min(CeilDiv(length, 32), 8192), Max(FloorDiv(length, 2048), 1));
}

void Split::BindFirst(Emitter& emitter, size_t count, Index index) const {
  for (const int64_t axis : axes) index[axis] = 0;
  for (size_t i = 0; i < count; ++i) {
    Val value = emitter.Temporary(static_cast<int>(2 * i + 1)).Load(index);
    value.dtype = emitter.graph()[reductions[i]].type.dtype;
    emitter.Bind(reductions[i], value);
  }
}

// Folds every `step`-th of `count` values, from number `first` on.
Val FoldEvery(Code& code, const ir::Node& reduce, const Expr& first, const Expr& step,
              const Expr& count, absl::FunctionRef<Val(const Expr&)> value) {
  const ir::Op combiner = Combiner(reduce.op);
  const DType dtype = Unrounded(reduce.type.dtype);
  Val total = Variable(code, Literal(IdentityOf(combiner, dtype)), 1);
  code.For("turn", 0, CeilDiv(count - first, step), kInt64Max, [&](const Expr& turn) {
    const Val x = value(code.NameIndex("i", code.Int(first + turn * step), count));
    Assign(code, total, Apply(code, combiner, dtype, {x, total}));
  });
  return total;
}

void Split::FoldPart(Emitter& emitter, size_t i) const {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  Index index = code.Unflatten(item[0], code.Sizes(kept));
  code.Hoist(index);
  BindFirst(emitter, i, index);
  const ir::Node& reduce = emitter.graph()[reductions[i]];
  const Index dims = code.Sizes(reduced);
  const Val total =
      FoldEvery(code, reduce, item[1], code.Size(parts), Product(dims), [&](const Expr& flat) {
        const Index within = code.Unflatten(flat, dims);
        for (size_t k = 0; k < axes.size(); ++k) index[axes[k]] = within[k];
        return emitter.Emit(reduce.operands[0], index);
      });
  emitter.Temporary(static_cast<int>(2 * i)).Store(item, total);
}

void Split::FoldParts(Emitter& emitter, size_t i, int64_t group_size) const {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  const ir::Node& reduce = emitter.graph()[reductions[i]];
  const auto partial = static_cast<int>(2 * i);
  const Val own =
      FoldEvery(code, reduce, item[1], group_size, code.Size(parts),
                [&](const Expr& part) { return emitter.Temporary(partial).Load({item[0], part}); });
  const Val total = FoldAcross(code, {group_size, item[1]}, Combiner(reduce.op), own);
  code.If(code.AtMost(item[1], 0), [&] {
    emitter.Temporary(partial + 1).Store(code.Unflatten(item[0], code.Sizes(kept)), total);
  });
}

// 1 where the rows are to be split.
Expr Splits(const Task& task, const Split& split) {
  const Profile& profile = task.profile();
  if (!profile.lockstep || split.axes.empty()) return 0;
  int64_t least_rows = 1;
  for (const Expr& dim : split.kept) least_rows *= dim.AsConstant().value_or(1);
  const Expr rows = Product(split.kept);
  ir::Shape steps = split.reduced;
  // Unsplit, a work-group shares the innermost reduced axis, if that may be long.
  const bool is_shared = profile.cooperative &&
                         steps.back().AsConstant().value_or(kInt64Max) >= profile.work_group_size;
  // Rows whose count and length are both dynamic are those of attention, which are many. They are
  // spared the kernels.
  if (least_rows > kMostRows || (is_shared && !rows.is_constant() && !steps.back().is_constant()))
    return 0;
  if (is_shared)
    steps.back() = CeilDiv(steps.back(), int64_t{profile.work_group_size} * profile.wide_lanes);
  return task.graph().facts().Simplify(
      Min(IsAtMost(task, rows, kMostRows), IsAbove(Product(steps), kMostSteps)));
}

}  // namespace

Schedule ScheduleSplitRows(const Task& task) {
  Schedule schedule = ScheduleRows(task);
  const Split split(task);
  Variant variant = {.runs = Splits(task, split)};
  if (variant.runs == 0) return schedule;
  for (Variant& whole : schedule.variants) whole.runs = whole.runs * (1 - variant.runs);

  const int size = task.profile().work_group_size;
  const Expr rows = Product(split.kept);
  for (size_t i = 0; i < split.reductions.size(); ++i) {
    const DType dtype = Unrounded(task.graph()[split.reductions[i]].type.dtype);
    variant.tensors.temporaries.push_back({dtype, {rows, split.parts}});
    variant.launches.push_back({"reduce_part",
                                {{rows, split.parts}, size},
                                rows * Product(split.reduced),
                                [=](Emitter& emitter) { split.FoldPart(emitter, i); },
                                2 * i});
    variant.tensors.temporaries.push_back({dtype, split.kept});
    variant.launches.push_back({"reduce_parts",
                                {{rows, size}, size},
                                rows * split.parts,
                                [=](Emitter& emitter) { split.FoldParts(emitter, i, size); },
                                2 * i + 1});
  }
  const ir::Shape& shape = task.graph()[split.last].type.shape;
  const Sweep sweep = {shape, task.layout(task.anchor().operands[0]), schedule.access.lane_axis,
                       task.profile().lanes};
  variant.launches.push_back(
      SweepLaunch(task, "elementwise", sweep, Product(shape),
                  [=](Emitter& emitter, const Index& at, const Cooperation&) {
                    split.BindFirst(emitter, split.reductions.size(), at);
                    emitter.StoreRoot(at);
                  }));
  schedule.variants.push_back(std::move(variant));
  return schedule;
}

}  // namespace weft::compiler
