// A scatter takes two steps: one writes the data, and one puts the updates in.
#include <algorithm>

#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

void Update(Emitter& emitter, const Index& index) {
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
  Val value = emitter.Emit(node.operands[1], index);
  WithinData(emitter, node, at, unchecked, [&](const Index& place) {
    const Accessor result = emitter.Root();
    if (const int64_t combine = node.ints("combine")[0]; combine != 0)
      value =
          Apply(code, ir::ScatterCombiner(combine), node.type.dtype, {result.Load(place), value});
    result.Store(place, value);
  });
}

}  // namespace

Expr ScheduleScatterData(Emitter& emitter) {
  const ir::Node& node = emitter.anchor();
  const Layout& layout = emitter.layout(emitter.group().root());
  ForEachElement(
      emitter,
      {node.type.shape, layout, layout.InnermostAxis(node.type.shape), emitter.profile().lanes},
      [&](const Index& index) { emitter.Finish(index, emitter.Emit(node.operands[0], index)); });
  return 0;
}

Expr ScheduleScatter(Emitter& emitter) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = emitter.graph()[node.operands[1]].type.shape;
  if (Product(shape) == 0) return 0;
  // Updates that combine may meet at one place unless they differ along an axis that the data
  // shares. One work-item takes all that may meet, in order.
  ir::Shape apart = shape;
  Dims serial;
  for (int axis = 0; axis < std::ssize(shape) && node.ints("combine")[0] != 0; ++axis) {
    if (std::ranges::count(node.ints("axes"), axis) > 0) continue;
    serial.push_back(axis);
    apart[axis] = 1;
  }
  const Sweep sweep = {apart, Layout::RowMajor(static_cast<int>(shape.size())),
                       static_cast<int>(shape.size()) - 1, 1, serial.empty() ? 1 : 256};
  ForEachElement(emitter, sweep, [&](Index index) {
    for (const int64_t axis : serial) index[axis] = code.For("k", code.Size(shape[axis]));
    Update(emitter, index);
    for (size_t i = 0; i < serial.size(); ++i) code.Close();
  });
  return Product(shape);
}

}  // namespace weft::compiler
