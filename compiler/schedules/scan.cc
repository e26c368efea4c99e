// A running sum or product. A work-item walks a line, or a vector of neighbouring lines. Where the
// lines are few and long it takes only a part, and starts from the totals of those before it
// (order/line_parts.h):
//
//     float4 before = 0.0f, total = 0.0f;
//     for (int i = 0; i < part; ++i) before = before + totals[i][column];
//     for (int k = begin; k < end; ++k) {
//       total = total + x[k][column];
//       y[k][column] = before + total;
//     }
#include "weft/compiler/schedules/order/line_parts.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {

Schedule ScheduleScan(const Task& task) {
  const ir::Node& scan = task.anchor();
  const ir::Op combiner = Combiner(scan.op);
  const LineParts parts(task, {static_cast<int>(scan.ints("axis")[0]), combiner, scan.type.dtype,
                               task.profile().lanes});
  return parts.Around(task, "scan", [=](Emitter& emitter, const Index& part, const Cooperation&) {
    const LineParts::Carry before = parts.Before(emitter, part);
    const auto combine = [&](const Val& a, const Val& b) {
      return Apply(emitter.code(), combiner, b.dtype, {a, b});
    };
    parts.Scan(emitter, part, [&](const Index& index, const Val& total) {
      emitter.Finish(
          index, parts.count() == 1 ? total : combine(before.groups, combine(before.parts, total)));
    });
  });
}

}  // namespace weft::compiler
