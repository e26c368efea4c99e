// A sort of bools: the positions that have one value, and then the others. With as many results as
// there are trues, that compacts a mask. Counts of the trues before each part of a row
// (order/line_parts.h) tell its work-item where to write:
//
//     for (int k = begin, slot = before; slot < min(after, count); ++k) {
//       y[slot] = k;
//       slot += x[k];
//     }
#include <array>

#include "absl/strings/substitute.h"
#include "weft/compiler/schedules/order/line_parts.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {
namespace {

// Fills the slots [first, first + number) of the result with the positions from `begin` on that
// have `value`.
void Place(Emitter& emitter, Index index, const Expr& begin, bool value, const std::string& first,
           const std::string& number) {
  Code& code = emitter.code();
  const Expr count = code.Size(emitter.anchor().type.shape.back());
  const std::string end =
      IntConstant(code, absl::Substitute("min($0 + $1, $2)", first, number, code.Int(count)));
  const std::string slot = IntVariable(code, first);
  const std::string next = IntVariable(code, code.Int(begin));
  code.While(Predicate(slot + " < " + end), [&] {
    index.back() = code.NameIndex("k", next, code.Size(emitter.operand(0).type.shape.back()));
    const std::string is_one =
        (value ? "" : "!") + emitter.Emit(emitter.anchor().operands[0], index).text;
    // On a CPU, a store that the next one replaces costs less than a branch.
    code.If(emitter.profile().lockstep ? Predicate(is_one) : Predicate(), [&] {
      index.back() = code.NameIndex("at", slot, count);
      emitter.Root().Store(index, {next, DType::kI64});
    });
    code.Line(slot, " += ", is_one, ";");
    code.Line("++", next, ";");
  });
}

}  // namespace

Schedule SchedulePartition(const Task& task) {
  const LineParts parts(
      task, {task.anchor().type.rank() - 1, ir::Op::kAdd, DType::kI32, 1, /*needs_whole=*/true});
  const bool leader = task.anchor().ints("descending")[0] != 0;
  const auto write = [=](Emitter& emitter, const Index& part, const Cooperation&) {
    Code& code = emitter.code();
    const auto trues_before = [&](const Expr& number) {
      Index index = part;
      index.back() = number;
      const LineParts::Carry carry = parts.Before(emitter, index);
      return IntConstant(code, carry.groups.text + " + " + carry.parts.text);
    };
    const auto less = [&](const Expr& all, const std::string& some) {
      return IntConstant(code, code.Int(all) + " - " + some);
    };
    const Expr length = code.Size(emitter.operand(0).type.shape.back());
    const Expr begin = Min(parts.Begin(code, part), length);
    // Each of these has the count of the falses, and then that of the trues.
    const auto counts = [&](const Expr& all, const std::string& trues) {
      return std::array{less(all, trues), trues};
    };
    const auto before = counts(begin, trues_before(part.back()));
    const auto own = counts(parts.End(code, part) - begin, emitter.Temporary(0).Load(part).text);
    const auto whole = counts(length, trues_before(code.Size(parts.count())));
    const int lead = leader ? 1 : 0;
    Place(emitter, part, begin, leader, before[lead], own[lead]);
    Place(emitter, part, begin, !leader, whole[lead] + " + " + before[1 - lead], own[1 - lead]);
  };
  return parts.Around(task, "partition", write);
}

}  // namespace weft::compiler
