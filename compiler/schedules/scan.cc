// A running sum or product. One work-item walks a whole line, or a vector of neighbouring lines:
//
//     float4 total = 0.0f;
//     for (int k = 0; k < length; ++k) {
//       total = total + x[k][column];
//       y[k][column] = total;
//     }
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {

namespace {

void ScanLine(Emitter& emitter, Index index, const Cooperation&) {
  Code& code = emitter.code();
  const ir::Node& scan = emitter.anchor();
  const ir::Op combiner = Combiner(scan.op);
  const int64_t axis = scan.ints("axis")[0];
  const Val total = Variable(code, Literal(IdentityOf(combiner, scan.type.dtype)), code.lanes());
  code.For("k", code.Size(scan.type.shape[axis]), [&](const Expr& k) {
    index[axis] = k;
    Assign(code, total,
           Apply(code, combiner, total.dtype, {total, emitter.Emit(scan.operands[0], index)}));
    emitter.Finish(index, total);
  });
}

}  // namespace

Schedule ScheduleScan(const Task& task) {
  const ir::Shape& shape = task.anchor().type.shape;
  const int64_t axis = task.anchor().ints("axis")[0];
  const Layout& layout = task.layout(task.anchor().operands[0]);
  ir::Shape lines = shape;
  lines[axis] = 1;
  const int inner = layout.InnermostAxis(shape);
  const Sweep sweep = {lines, layout, inner == axis ? -1 : inner, task.profile().lanes,
                       shape[axis]};
  return OneLaunch(SweepLaunch(task, "scan", sweep, Product(shape), ScanLine),
                   AccessPattern::kNoAxis);
}

}  // namespace weft::compiler
