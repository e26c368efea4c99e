#include "weft/compiler/schedules/order/line_parts.h"

#include <utility>

#include "weft/compiler/schedules/passes.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

constexpr int64_t kGroup = 128;

// The parts that a line of `length` is worth, among `lines` that have work-items of their own.
Expr PartsFor(const Profile& profile, const Expr& length, const Expr& lines) {
  const Expr most = profile.lockstep ? FloorDiv(length, 1024) * 32 : FloorDiv(length, 16384);
  return Max(Min(most, FloorDiv(profile.lockstep ? kGroup * kGroup : 64, Max(lines, 1))), 1);
}

}  // namespace

LineParts::LineParts(const Task& task, const Fold& fold)
    : fold_(fold),
      sweep_{task.operand(0).type.shape, task.layout(task.anchor().operands[0])},
      length_(sweep_.shape[fold.axis]) {
  const Facts& facts = task.graph().facts();
  const int inner = sweep_.layout.InnermostAxis(sweep_.shape);
  sweep_.vector_axis = inner == fold.axis ? -1 : inner;
  sweep_.most_lanes = fold.lanes;
  ir::Shape lines = sweep_.shape;
  lines[fold.axis] = 1;
  if (sweep_.vector_axis >= 0) lines[inner] = CeilDiv(lines[inner], sweep_.most_lanes);
  sweep_.shape[fold.axis] = facts.Simplify(PartsFor(task.profile(), length_, Product(lines)));
  sweep_.cost = count() == 1 ? length_ : task.profile().elements_per_item;
  span_ = CeilDiv(length_, count());
  totals_ = fold.needs_whole ? count() : count() - 1;
  groups_ = facts.Proves(Lt(totals_, kGroup)) ? 0 : FloorDiv(totals_, kGroup);
}

Expr LineParts::Begin(Code& code, const Index& part) const {
  return part[fold_.axis] * code.Size(span_);
}

Expr LineParts::End(Code& code, const Index& part) const {
  return Min(Begin(code, part) + code.Size(span_), code.Size(length_));
}

Val LineParts::Start(Code& code) const {
  return Variable(code, Literal(IdentityOf(fold_.combiner, fold_.dtype)), code.lanes());
}

Val LineParts::Scan(Emitter& emitter, Index part,
                    absl::FunctionRef<void(const Index&, const Val&)> each) const {
  Code& code = emitter.code();
  Val total = Start(code);
  code.For("k", Begin(code, part), End(code, part), code.Size(length_), [&](const Expr& k) {
    part[fold_.axis] = k;
    Val x = emitter.Emit(emitter.anchor().operands[0], part);
    if (x.dtype != total.dtype) x = Apply(code, ir::Op::kCast, total.dtype, {x});
    Assign(code, total, Apply(code, fold_.combiner, total.dtype, {total, x}));
    each(part, total);
  });
  return total;
}

Val LineParts::FoldStored(Emitter& emitter, int temporary, Index index, const Expr& begin,
                          const Expr& end) const {
  Code& code = emitter.code();
  Val total = Start(code);
  const Expr stored = temporary == 0 ? totals_ : groups_;
  if (stored == 0) return total;
  code.For("part", begin, end, code.Size(stored), [&](const Expr& part) {
    index[fold_.axis] = part;
    Assign(code, total,
           Apply(code, fold_.combiner, Unrounded(total.dtype),
                 {total, emitter.Temporary(temporary).Load(index)}));
  });
  return total;
}

LineParts::Carry LineParts::Before(Emitter& emitter, const Index& part) const {
  const Expr& number = part[fold_.axis];
  const Expr group = groups_ == 0 ? 0 : FloorDiv(number, kGroup);
  return {FoldStored(emitter, 1, part, 0, group),
          FoldStored(emitter, 0, part, group * kGroup, number)};
}

Schedule LineParts::Around(const Task& task, const std::string& name, Visit visit) const {
  const Expr flops = Product(task.operand(0).type.shape);
  Variant variant;
  const auto add = [&](const Expr& count, const Expr& steps, const auto& total) {
    if (count == 0) return;
    const auto temporary = static_cast<int>(variant.launches.size());
    Sweep sweep = sweep_;
    sweep.shape[fold_.axis] = count;
    variant.tensors.temporaries.push_back({Unrounded(fold_.dtype), sweep.shape});
    variant.launches.push_back(SweepLaunch(
        task, "totals", sweep, steps, [=](Emitter& emitter, const Index& at, const Cooperation&) {
          emitter.Temporary(temporary).Store(at, total(emitter, at));
        }));
    variant.launches.back().output = temporary;
  };
  add(totals_, flops, [*this](Emitter& emitter, const Index& part) {
    return Scan(emitter, part, [](const Index&, const Val&) {});
  });
  add(groups_, 0, [*this](Emitter& emitter, const Index& group) {
    const Expr first = group[fold_.axis] * kGroup;
    return FoldStored(emitter, 0, group, first, first + kGroup);
  });
  variant.launches.push_back(SweepLaunch(task, name, sweep_, flops, std::move(visit)));
  return {{std::move(variant)}};
}

}  // namespace weft::compiler
