// Elementwise ops and views, in vectors along the result's innermost axis. For tanh(a + b):
//
//     const float4 v0 = *(__global const float4*)&a[g0 * 384 + g1 * 4];
//     const float4 v1 = *(__global const float4*)&b[g1 * 4];
//     *(__global float4*)&y[g0 * 384 + g1 * 4] = tanh_float4(v0 + v1);
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {

Schedule ScheduleElementwise(const Task& task) {
  const ir::Shape& shape = task.anchor().type.shape;
  const Layout& layout = task.layout(task.group().root());
  const int axis =
      task.writes_texels() ? task.group().result.packing.axis : layout.InnermostAxis(shape);
  const char* name = "elementwise";
  if (task.group().is_copy) name = task.anchor().op == ir::Op::kInput ? "pack" : "copy";
  const auto store = [](Emitter& emitter, const Index& index, const Cooperation&) {
    emitter.StoreRoot(index);
  };
  return OneLaunch(
      SweepLaunch(task, name, {shape, layout, axis, task.profile().lanes}, Product(shape), store),
      AccessPattern::kAnyAxis);
}

Schedule ScheduleConcat(const Task& task) {
  const Layout& layout = task.layout(task.group().root());
  const int64_t axis = task.anchor().ints("axis")[0];
  Variant variant;
  for (const auto& [part, start] : task.group().parts_to_copy.value_or(Group::Parts())) {
    const ir::Shape& shape = task.graph()[part].type.shape;
    const auto copy = [part, start, axis](Emitter& emitter, Index index, const Cooperation&) {
      const Val value = emitter.Emit(part, index);
      index[axis] = index[axis] + emitter.code().Size(start);
      emitter.Root().Store(index, value);
    };
    variant.launches.push_back(SweepLaunch(
        task, "elementwise", {shape, layout, layout.InnermostAxis(shape), task.profile().lanes},
        Product(shape), copy));
  }
  return {{std::move(variant)}, {AccessPattern::kAnyAxis}};
}

}  // namespace weft::compiler
