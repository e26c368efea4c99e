// Ops that pick elements by position.
#include <algorithm>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

// Counts a negative position from the end, and clamps it to [low, high].
Expr Position(const Facts& facts, const Expr& position, const Expr& dim, const Expr& low,
              const Expr& high) {
  // No dim reaches 2^31, so exporters write anything from there on for "to the end".
  if (position.AsConstant().value_or(0) >= INT32_MAX) return high;
  if (position.AsConstant().value_or(0) <= -INT32_MAX) return Min(low, high);
  const Expr is_negative = facts.Simplify(Min(Max(-position, 0), 1));
  return facts.Simplify(Min(Max(position + is_negative * dim, low), high));
}

Value Slice(Call& call) {
  Value x = call[0];
  const Shape starts = call.SizesFrom("starts", 1).value_or(Shape());
  const Shape ends = call.SizesFrom("ends", 2).value_or(Shape());
  const Dims axes = call.IntsFrom("axes", 3).value_or(AxisRange(0, std::ssize(starts)));
  const Dims steps = call.HasInput(4) ? call.Ints(4) : Dims(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    return call.Fail("starts, ends, axes and steps differ in length");
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t step = std::clamp<int64_t>(steps[i], -INT32_MAX, INT32_MAX);
    if (step == 0) return call.Fail("a step is 0");
    const Expr dim = x.dim(axes[i]);
    const Expr last = step > 0 ? dim : dim - 1;
    const Expr start = Position(call.facts(), starts[i], dim, 0, last);
    const Expr end = Position(call.facts(), ends[i], dim, step > 0 ? 0 : -1, last);
    x = SliceAxis(x, axes[i], start, Max(-FloorDiv(start - end, step), 0), step);
  }
  return x;
}

Results Split(Call& call) {
  const Value x = call[0];
  const int64_t axis = call.Int("axis", 0);
  const int count = call.output_count();
  Shape sizes = call.SizesFrom("split", 1).value_or(Shape());
  if (call.Int("num_outputs", count) != count || (!sizes.empty() && std::ssize(sizes) != count)) {
    return call.Fail("there is not one part for each output");
  }
  if (sizes.empty() && count > 0) {
    const bool uneven = call.Has("num_outputs");
    sizes.assign(count, uneven ? CeilDiv(x.dim(axis), count) : FloorDiv(x.dim(axis), count));
    if (uneven) sizes.back() = x.dim(axis) - sizes[0] * (count - 1);
  }
  std::vector<Value> parts;
  Expr start = 0;
  for (const Expr& size : sizes) {
    parts.push_back(SliceAxis(x, axis, start, size));
    start = start + size;
  }
  call.builder().Require(Eq(start, x.dim(axis)), "the parts do not add up to the dim");
  return parts;
}

Value GatherAlong(Call& call) {
  const Value data = call[0];
  const Value indices = call[1];
  const int64_t axis = data.Axis(call.Int("axis", 0));
  const ir::Graph& graph = call.builder().graph();
  if (!call.ok() || indices.rank() != 0 || graph[indices.id()].op != Op::kConst) {
    return Take(data, indices, axis);
  }
  // One constant index is a view, and is checked before the run.
  const int64_t index = graph[indices.id()].value.GetInt(0);
  const Expr dim = data.dim(axis);
  call.builder().Require(index < 0 ? Ge(dim + index, 0) : Lt(index, dim),
                         absl::StrCat("index ", index, " is out of range"));
  Shape shape = data.shape();
  shape.erase(shape.begin() + axis);
  return Reshape(SliceAxis(data, axis, index < 0 ? dim + index : index, 1), shape);
}

Value GatherElements(Call& call) {
  Dims axes = AxisRange(0, call[0].rank());
  const int64_t axis = call[0].Axis(call.Int("axis", 0));
  if (!call.ok() || call[0].rank() != call[1].rank()) return call.Fail("the ranks differ");
  axes[axis] = -1;
  return Gather(call[0], axes, {call[1]}, call[1].shape());
}

Value GatherNd(Call& call) {
  const Value data = call[0];
  const Value indices = call[1];
  const int64_t batch = call.Int("batch_dims", 0);
  const int64_t depth = indices.dim(-1).AsConstant().value_or(0);
  if (depth < 1 || batch < 0 || batch >= indices.rank() || depth > data.rank() - batch) {
    return call.Fail("the last dim of the indices must be static, and fit the rank of the data");
  }
  Shape shape = indices.shape();
  shape.pop_back();
  Shape index_shape = shape;
  Dims axes = AxisRange(0, batch);
  axes.resize(batch + depth, -1);
  for (int64_t i = batch + depth; i < data.rank(); ++i) {
    axes.push_back(std::ssize(shape));
    shape.push_back(data.dim(i));
    index_shape.emplace_back(1);
  }
  std::vector<Value> coordinates;
  coordinates.reserve(depth);
  for (int i = 0; i < depth; ++i)
    coordinates.push_back(Reshape(SliceAxis(indices, -1, i, 1), index_shape));
  return Gather(data, axes, coordinates, shape);
}

// The modes of Pad that repeat the tensor's own elements.
Value PadByRepeating(Call& call, Value x, int64_t axis, const std::string& mode, const Expr& low,
                     const Expr& high) {
  ir::Builder& builder = call.builder();
  const Expr dim = x.dim(axis);
  builder.Require(Ge(dim, 1), "an empty axis cannot be padded with its own elements");
  const Value at = builder.Iota(low + dim + high) - builder.Dim(low);
  const Value last = builder.Dim(dim - 1);
  if (mode == "edge") return Take(x, Minimum(Maximum(at, 0.0), last), axis);
  // A negative index counts from the end, which is what wrapping needs.
  if (mode == "wrap") return Take(x, ir::Elementwise(Op::kRem, {at, builder.Dim(dim)}), axis);
  if (mode != "reflect") return call.Refuse("mode ", mode, " is not supported");
  const Value phase = ir::Elementwise(Op::kRem, {Unary(Op::kAbs, at), builder.Dim(2 * dim - 2)});
  return Take(x, last - Unary(Op::kAbs, phase - last), axis);
}

Value PadAxes(Call& call) {
  Value x = call[0];
  const std::string mode = call.String("mode", "constant");
  const Shape pads = call.SizesFrom("pads", 1).value_or(Shape());
  const Dims axes = call.HasInput(3) ? call.Ints(3) : AxisRange(0, x.rank());
  const Value fill = call.HasInput(2) ? Reshape(call[2], {})
                                      : call.builder().Scalar(x.dtype(), call.Float("value", 0));
  if (pads.size() != 2 * axes.size()) return call.Fail("there are not two pads for each axis");
  Shape low(x.rank(), 0);
  Shape high(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = x.Axis(axes[i]);
    if (!call.ok()) return x;
    const Expr& before = pads[i];
    const Expr& after = pads[i + axes.size()];
    low[axis] = call.facts().Simplify(Max(before, 0));
    high[axis] = call.facts().Simplify(Max(after, 0));
    const Expr cut = low[axis] - before + high[axis] - after;  // Negative pads crop.
    if (cut != 0) x = SliceAxis(x, axis, low[axis] - before, x.dim(axis) - cut);
    if (mode != "constant" && (low[axis] != 0 || high[axis] != 0)) {
      x = PadByRepeating(call, x, axis, mode, low[axis], high[axis]);
    }
  }
  return mode == "constant" ? Pad(x, fill, low, high) : x;
}

Value Trilu(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  Value row = AlongAxis(builder.Iota(x.dim(-2)), 0, 2);
  if (call.HasInput(1)) row = row + Reshape(call[1], {});
  const Value column = builder.Iota(x.dim(-1));
  const Value keep = call.Int("upper", 1) != 0 ? LessEqual(row, column) : LessEqual(column, row);
  return Select(keep, x, builder.Scalar(x.dtype(), 0));
}

}  // namespace

Lowerings IndexingLowerings() {
  return {{"Gather", GatherAlong}, {"GatherElements", GatherElements},
          {"GatherND", GatherNd},  {"Pad", PadAxes},
          {"Slice", Slice},        {"Split", Split},
          {"Trilu", Trilu}};
}

}  // namespace weft::onnx
