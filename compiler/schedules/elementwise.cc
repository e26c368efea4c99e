#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {

Expr ScheduleElementwise(Emitter& emitter) {
  const ir::Shape& shape = emitter.anchor().type.shape;
  const Layout& layout = emitter.layout(emitter.group().root());
  const int axis =
      emitter.writes_texels() ? emitter.group().result.packing.axis : layout.InnermostAxis(shape);
  ForEachElement(emitter, {shape, layout, axis, emitter.profile().lanes},
                 [&](const Index& index) { emitter.StoreRoot(index); });
  return Product(shape);
}

}  // namespace weft::compiler
