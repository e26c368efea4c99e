#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {

Expr ScheduleScan(Emitter& emitter) {
  Code& code = emitter.code();
  const ir::Node& scan = emitter.anchor();
  const ir::Op combiner = Combiner(scan.op);
  const int64_t axis = scan.ints("axis")[0];
  const Layout& layout = emitter.layout(scan.operands[0]);
  ir::Shape lines = scan.type.shape;
  lines[axis] = 1;
  const int inner = layout.InnermostAxis(scan.type.shape);
  const Sweep sweep = {lines, layout, inner == axis ? -1 : inner, emitter.profile().lanes,
                       scan.type.shape[axis]};
  ForEachElement(emitter, sweep, [&](Index index) {
    const Val total = Variable(code, Literal(IdentityOf(combiner, scan.type.dtype)), code.lanes());
    index[axis] = code.For("k", code.Size(scan.type.shape[axis]));
    Assign(code, total,
           Apply(code, combiner, total.dtype, {total, emitter.Emit(scan.operands[0], index)}));
    emitter.Finish(index, total);
    code.Close();
  });
  return Product(scan.type.shape);
}

}  // namespace weft::compiler
