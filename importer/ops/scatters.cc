// Ops that put elements at positions.
#include <algorithm>
#include <array>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

Value Put(Call& call, Value data, const Dims& axes, const std::vector<Value>& indices,
          Value updates) {
  constexpr std::array kReductions = {"none", "add", "mul", "max", "min"};
  const std::string reduction = call.String("reduction", "none");
  const auto* found = std::ranges::find(kReductions, reduction);
  if (found == kReductions.end()) return call.Refuse("reduction ", reduction, " is not supported");
  return Scatter(data, axes, indices, updates, found - kReductions.begin());
}

Value ScatterElements(Call& call) {
  Dims axes = AxisRange(0, call[0].rank());
  const int64_t axis = call[0].Axis(call.Int("axis", 0));
  if (!call.ok() || call[0].rank() != call[1].rank()) return call.Fail("the ranks differ");
  axes[axis] = -1;
  return Put(call, call[0], axes, {call[1]}, call[2]);
}

Value ScatterNd(Call& call) {
  const Value data = call[0];
  const Value indices = call[1];
  const int64_t depth = indices.dim(-1).AsConstant().value_or(0);
  if (depth < 1 || depth > data.rank())
    return call.Fail("the last dim of the indices must be static, and fit the rank of the data");
  const int64_t first = indices.rank() - 1;
  Dims axes(depth, -1);
  for (int64_t i = 0; i < data.rank() - depth; ++i) axes.push_back(first + i);
  std::vector<Value> coordinates;
  for (int64_t i = 0; i < depth; ++i)
    coordinates.push_back(
        ReshapeAxes(SliceAxis(indices, -1, i, 1), first, 1, Shape(data.rank() - depth, 1)));
  return Put(call, data, axes, coordinates, call[2]);
}

Value TensorScatter(Call& call) {
  const Value cache = call[0];
  const int64_t axis = cache.Axis(call.Int("axis", -2));
  const std::string mode = call.String("mode", "linear");
  if (mode != "linear" && mode != "circular") return call.Fail("unknown mode ", mode);
  Value at = AlongAxis(call.builder().Iota(call[1].dim(axis)), axis, cache.rank());
  if (call.HasInput(2)) at = at + AlongAxis(call[2], 0, cache.rank());
  if (mode == "circular") at = at % call.builder().Dim(cache.dim(axis));
  if (!call.ok()) return cache;
  Dims axes = AxisRange(0, cache.rank());
  axes[axis] = -1;
  return Scatter(cache, axes, {at}, call[1]);
}

}  // namespace

Lowerings ScatterLowerings() {
  return {{"Scatter", ScatterElements},
          {"ScatterElements", ScatterElements},
          {"ScatterND", ScatterNd},
          {"TensorScatter", TensorScatter}};
}

}  // namespace weft::onnx
