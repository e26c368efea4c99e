// Reductions, softmax and normalisation. A work-item takes whole rows, and passes over each once
// for every reduction and once to store. For a softmax:
//
//     float8 partial = -INFINITY;
//     for (int i = 0; i < length / 8; ++i) partial = max(partial, x[row][i]);
//     const float peak = fold_lanes(partial);
//     ...the same for the sum of exp(x - peak)...
//     for (int i = 0; i < length / 8; ++i) y[row][i] = exp(x[row][i] - peak) / sum;
//
// Lanes lie along the innermost axis, whether that is reduced or kept. On a cooperative profile a
// work-group takes a long row: its items take vectors in turns, and fold through local memory.
#include <algorithm>
#include <optional>

#include "weft/compiler/schedules/ragged.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

// A long sum is made of partial sums of this many vectors, along each of its axes, which keeps its
// rounding error small.
constexpr int64_t kVectorsPerPartialSum = 256;
// More partial sums than this are added with Kahan's compensation.
constexpr int64_t kMostPlainParts = 256;

// `lost` holds what earlier additions have rounded away.
void AddCompensated(Code& code, const Val& total, const Val& lost, const Val& x) {
  const auto apply = [&](ir::Op op, const Val& a, const Val& b) {
    return Apply(code, op, total.dtype, {a, b});
  };
  const Val term = apply(ir::Op::kAdd, x, lost);
  const Val sum = apply(ir::Op::kAdd, total, term);
  const Val error = apply(ir::Op::kSub, term, apply(ir::Op::kSub, sum, total));
  // An infinity must stay one.
  code.Line(lost.text, " = isfinite(", error.text, ") ? ", error.text, " : ",
            Spread(Literal(total.dtype, 0), total.lanes), ";");
  Assign(code, total, sum);
}

// The axes that the anchor reduces, outermost in memory first.
Dims ReducedAxes(const Task& task) {
  Dims axes;
  for (const int64_t axis : task.layout(task.anchor().operands[0]).order) {
    if (task.operand(0).type.shape[axis] != task.anchor().type.shape[axis]) axes.push_back(axis);
  }
  return axes;
}

class RowWriter {
 public:
  RowWriter(Emitter& emitter, Cooperation items)
      : emitter_(emitter),
        code_(emitter.code()),
        full_(emitter.operand(0).type.shape),
        inner_(emitter.layout(emitter.anchor().operands[0]).InnermostAxis(full_)),
        reduced_(ReducedAxes(emitter)),
        items_(std::move(items)) {}

  void Write(const Index& row) {
    bool one_for_each_row = true;  // Whether the last member so far has the reduced shape.
    for (const ir::NodeId id : emitter_.group().members) {
      const ir::Node& node = emitter_.graph()[id];
      if (IsInvertibleView(node.op)) break;
      one_for_each_row = node.type.shape == emitter_.anchor().type.shape;
      if (KindOf(node.op) == ir::OpKind::kReduce) {
        emitter_.Bind(id, FoldAcross(code_, items_, Combiner(node.op), Fold(node, row, 0)));
      } else if (one_for_each_row) {
        emitter_.Bind(id, emitter_.Compute(id, row));
      }
    }
    if (one_for_each_row) {
      code_.If(code_.AtMost(items_.local_id, 0), [&] { emitter_.StoreRoot(row); });
    } else {
      Store(row, 0);
    }
  }

 private:
  int LanesAlong(int64_t axis) const {
    return axis == inner_ ? LanesFor(full_[axis], emitter_.profile().wide_lanes) : 1;
  }

  Chunk ChunkAt(size_t level) const {
    return level + 1 == reduced_.size() ? Chunk{.items = items_} : Chunk();
  }

  // Folds the reduced axes from number `level` on.
  Val Fold(const ir::Node& reduce, Index index, size_t level) {
    if (level == reduced_.size()) return emitter_.Emit(reduce.operands[0], index);
    const ir::Op combiner = Combiner(reduce.op);
    const Val identity = Literal(IdentityOf(combiner, reduce.type.dtype));
    const auto add = [&](const Val& total, const Val& x) {
      Assign(code_, total, Apply(code_, combiner, total.dtype, {total, x}));
    };
    const int64_t axis = reduced_[level];
    const int lanes = LanesAlong(axis);
    const bool in_parts = combiner == ir::Op::kAdd && IsFloat(identity.dtype);
    Chunk chunk = ChunkAt(level);
    const int64_t vectors = kVectorsPerPartialSum * chunk.items.size;
    const Expr parts = in_parts ? code_.Size(CeilDiv(full_[axis], vectors * lanes)) : 1;
    Val total = Variable(code_, identity, code_.lanes());
    std::optional<Val> lost;
    if (parts.AsConstant().value_or(kInt64Max) > kMostPlainParts)
      lost = Variable(code_, identity, total.lanes);
    chunk.vectors = parts == 1 ? 0 : vectors;
    const Expr length =
        lanes > 1 ? code_.Size(full_[axis])
                  : LengthOfRow(emitter_, reduce, index, absl::MakeSpan(reduced_).subspan(level));
    code_.For("part", parts, [&](const Expr& number) {
      chunk.index = number;
      const Val partial = Variable(code_, identity, std::max(lanes, total.lanes));
      ForEachVector(code_, length, lanes, chunk, [&](const Expr& position) {
        index[axis] = position;
        add(code_.lanes() == partial.lanes ? partial : total, Fold(reduce, index, level + 1));
      });
      const Val part = lanes > 1 ? FoldLanes(code_, combiner, partial) : partial;
      lost ? AddCompensated(code_, total, *lost, part) : add(total, part);
    });
    return total;
  }

  void Store(Index index, size_t level) {
    if (level == reduced_.size()) {
      emitter_.StoreRoot(index);
      return;
    }
    const int64_t axis = reduced_[level];
    Chunk chunk = ChunkAt(level);
    chunk.whole_tail = emitter_.writes_texels() && axis == inner_;
    ForEachVector(code_, code_.Size(full_[axis]),
                  chunk.whole_tail ? texture::kTexelLanes : LanesAlong(axis), chunk,
                  [&](const Expr& position) {
                    index[axis] = position;
                    Store(index, level + 1);
                  });
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Shape& full_;
  int inner_;  // The innermost axis.
  Dims reduced_;
  Cooperation items_;  // They share the loop over the last reduced axis.
};

// The innermost axis, unless it has been reduced by the time that the result is stored.
int LaneAxis(const Task& task, int inner) {
  const std::vector<ir::NodeId>& members = task.group().members;
  const auto view = std::ranges::find_if(
      members, [&](ir::NodeId id) { return IsInvertibleView(task.graph()[id].op); });
  return inner >= 0 &&
                 task.graph()[*(view - 1)].type.shape[inner] == task.operand(0).type.shape[inner]
             ? inner
             : AccessPattern::kNoAxis;
}

}  // namespace

Schedule ScheduleRows(const Task& task) {
  const Profile& profile = task.profile();
  const ir::Shape& full = task.operand(0).type.shape;
  const Layout& layout = task.layout(task.anchor().operands[0]);
  const Dims reduced = ReducedAxes(task);
  const int inner = layout.InnermostAxis(full);
  Sweep sweep = {task.anchor().type.shape, layout,
                 std::ranges::count(reduced, inner) > 0 ? -1 : inner, profile.wide_lanes};
  for (const int64_t axis : reduced) sweep.cost = sweep.cost * full[axis];
  sweep.cooperative =
      profile.cooperative && !reduced.empty() &&
      full[reduced.back()].AsConstant().value_or(kInt64Max) >= profile.work_group_size;
  const auto write = [](Emitter& emitter, const Index& row, const Cooperation& items) {
    RowWriter(emitter, items).Write(row);
  };
  const Expr flops = Product(full) * std::ssize(task.group().members);
  return OneLaunch(SweepLaunch(task, "reduce", sweep, flops, write), LaneAxis(task, inner));
}

}  // namespace weft::compiler
