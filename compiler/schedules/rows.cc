// A work-item or a work-group takes whole rows, and passes over each once for every reduction and
// once to store. Lanes lie along the innermost axis, whether that is reduced or kept.
#include <algorithm>
#include <optional>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"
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

class RowSchedule {
 public:
  explicit RowSchedule(Emitter& emitter)
      : emitter_(emitter),
        code_(emitter.code()),
        full_(emitter.graph()[emitter.anchor().operands[0]].type.shape),
        layout_(emitter.layout(emitter.anchor().operands[0])),
        inner_(layout_.InnermostAxis(full_)) {
    for (const int64_t axis : layout_.order) {
      if (full_[axis] != emitter.anchor().type.shape[axis]) reduced_.push_back(axis);
    }
  }

  Expr Run() {
    Expr length = 1;
    for (const int64_t axis : reduced_) length = length * full_[axis];
    // The work-group shares the loop over the last reduced axis, if that can be long.
    const Profile& profile = emitter_.profile();
    if (profile.shared_reductions && !reduced_.empty() &&
        full_[reduced_.back()].AsConstant().value_or(kInt64Max) >= profile.work_group_size) {
      team_ = profile.work_group_size;
    }
    const int vector_axis = std::ranges::count(reduced_, inner_) > 0 ? -1 : inner_;
    ForEachElement(
        emitter_,
        {emitter_.anchor().type.shape, layout_, vector_axis, emitter_.profile().wide_lanes, length},
        [&](const Index& row) { EmitRow(row); }, team_, &member_);
    return Product(full_) * std::ssize(emitter_.group().members);
  }

 private:
  void EmitRow(const Index& row) {
    bool stores_row = true;
    for (const ir::NodeId id : emitter_.group().members) {
      const ir::Node& node = emitter_.graph()[id];
      if (IsInvertibleView(node.op)) break;
      stores_row = node.type.shape == emitter_.anchor().type.shape;
      if (KindOf(node.op) == ir::OpKind::kReduce) {
        emitter_.Bind(id, FoldTeam(code_, Combiner(node.op), Fold(node, row, 0), team_, member_));
      } else if (stores_row) {
        emitter_.Bind(id, emitter_.Compute(id, row));
      }
    }
    if (stores_row) {
      code_.If(code_.AtMost(member_, 0));
      emitter_.StoreRoot(row);
      code_.Close();
    } else {
      Store(row, 0);
    }
  }

  int LanesAlong(int64_t axis) const {
    return axis == inner_ ? LanesFor(full_[axis], emitter_.profile().wide_lanes) : 1;
  }

  Chunk ChunkAt(size_t level) const {
    return level + 1 == reduced_.size() ? Chunk{.team = team_, .member = member_} : Chunk();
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
    const int64_t vectors = kVectorsPerPartialSum * chunk.team;
    const Expr parts = in_parts ? code_.Size(CeilDiv(full_[axis], vectors * lanes)) : 1;
    Val total = Variable(code_, identity, code_.lanes());
    std::optional<Val> lost;
    if (parts.AsConstant().value_or(kInt64Max) > kMostPlainParts)
      lost = Variable(code_, identity, total.lanes);
    chunk.index = code_.For("part", parts);
    chunk.vectors = parts == 1 ? 0 : vectors;
    const Val partial = Variable(code_, identity, std::max(lanes, total.lanes));
    ForEachVector(code_, code_.Size(full_[axis]), lanes, chunk, [&](const Expr& position) {
      index[axis] = position;
      add(code_.lanes() == partial.lanes ? partial : total, Fold(reduce, index, level + 1));
    });
    const Val part = lanes > 1 ? FoldLanes(code_, combiner, partial) : partial;
    lost ? AddCompensated(code_, total, *lost, part) : add(total, part);
    code_.Close();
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
  const Layout& layout_;
  int inner_;
  Dims reduced_;  // Outermost first.
  int64_t team_ = 1;
  Expr member_ = 0;
};

}  // namespace

Expr ScheduleRows(Emitter& emitter) { return RowSchedule(emitter).Run(); }

}  // namespace weft::compiler
