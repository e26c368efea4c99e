// Ops that pick elements by position.
#include <algorithm>

#include "weft/importer/call.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// Counts a negative position from the end, and clamps it to [low, high].
Expr Position(const Facts& facts, const Expr& position, const Expr& dim, const Expr& low,
              const Expr& high) {
  // No dim reaches 2^31, so exporters write anything from there on for "to the end".
  if (position.AsConstant().value_or(0) >= INT32_MAX) return high;
  if (position.AsConstant().value_or(0) <= -INT32_MAX) return Min(low, high);
  // A value that is read may be the least integer, which has no negative.
  const Expr at =
      position.IsSymbol() && !facts.Proves(Ge(position, 0)) ? Max(position, -INT32_MAX) : position;
  const Expr is_negative = facts.Simplify(Min(Max(-at, 0), 1));
  return facts.Simplify(Min(Max(at + is_negative * dim, low), high));
}

// Bounds that come from data make expressions that only grow, and that prove nothing.
Expr Named(ir::Builder& builder, const Expr& e) {
  constexpr int kLargestPlain = 12;
  const Expr simple = builder.facts().Simplify(e);
  return builder.graph().has_control() && simple.size() > kLargestPlain ? Let(builder, {simple})[0]
                                                                        : simple;
}

Value SliceByAnyStep(Value x, int64_t axis, const Expr& from, const Expr& to,
                     const Expr& any_step) {
  ir::Builder& builder = x.builder();
  builder.Require(Ne(any_step, 0), "a step is 0");
  const Expr step = Named(builder, Max(Min(any_step, 1 << 30), -(1 << 30)));
  const Expr backwards = Min(Max(-step, 0), 1);
  const Expr last = x.dim(axis) - backwards;
  const Expr start = Named(builder, Position(builder.facts(), from, x.dim(axis), 0, last));
  const Expr end = Named(builder, Position(builder.facts(), to, x.dim(axis), -backwards, last));
  const Value steps = builder.Iota(Named(builder, Max(-FloorDiv(start - end, step), 0)));
  const Value offsets = steps * builder.Dim(step);
  return Take(x, offsets + builder.Dim(start), axis);
}

Value Slice(Call& call) {
  Value x = call[0];
  const Shape starts = call.SizesFrom("starts", 1).value_or(Shape());
  const Shape ends = call.SizesFrom("ends", 2).value_or(Shape());
  const Dims axes = call.IntsFrom("axes", 3).value_or(AxisRange(0, std::ssize(starts)));
  const Shape steps = call.HasInput(4) ? call.Sizes(4) : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    return call.Fail("starts, ends, axes and steps differ in length");
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!steps[i].is_constant()) {
      x = SliceByAnyStep(x, axes[i], starts[i], ends[i], steps[i]);
      continue;
    }
    const int64_t step = std::clamp<int64_t>(steps[i].constant(), -INT32_MAX, INT32_MAX);
    if (step == 0) return call.Fail("a step is 0");
    const Expr dim = x.dim(axes[i]);
    const Expr last = step > 0 ? dim : dim - 1;
    const Expr start = Position(call.facts(), starts[i], dim, 0, last);
    const Expr end = Position(call.facts(), ends[i], dim, step > 0 ? 0 : -1, last);
    const Expr size = Named(call.builder(), Max(-FloorDiv(start - end, step), 0));
    x = SliceAxis(x, axes[i], Named(call.builder(), start), size, step);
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
  const Value phase =
      ir::Elementwise(Op::kRem, {Unary(Op::kAbs, at), builder.Dim(Max(2 * dim - 2, 1))});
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
    if (cut != 0) {
      // Pads that come from data may have either sign, so each part gets a name.
      const Shape parts = {low[axis] - before, x.dim(axis) - cut, low[axis],
                           x.dim(axis) + before + after};
      const Shape named = call.builder().graph().has_control() ? Let(call.builder(), parts) : parts;
      x = SliceAxis(x, axis, named[0], named[1]);
      low[axis] = named[2];
      high[axis] = call.facts().Simplify(named[3] - named[2] - named[1]);
    }
    if (mode != "constant" && (low[axis] != 0 || high[axis] != 0)) {
      x = PadByRepeating(call, x, axis, mode, low[axis], high[axis]);
    }
  }
  return mode == "constant" ? Pad(x, fill, low, high) : x;
}

Value CenterCropPad(Call& call) {
  Value x = call[0];
  const Shape sizes = call.Sizes(1);
  const Dims axes = call.IntList("axes", AxisRange(0, x.rank()));
  if (sizes.size() != axes.size()) return call.Fail("there is not one size for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    const Expr dim = x.dim(axes[i]);
    const Expr added = Max(sizes[i] - dim, 0);
    x = SliceAxis(x, axes[i], FloorDiv(Max(dim - sizes[i], 0), 2), Min(dim, sizes[i]));
    x = ReshapeAxes(PadAxis(x, axes[i], FloorDiv(added, 2), CeilDiv(added, 2)), x.Axis(axes[i]), 1,
                    {sizes[i]});
  }
  return x;
}

Value EyeLike(Call& call) {
  const Value rows =
      Unsqueeze(call.builder().Iota(call[0].dim(0)), 1) + static_cast<double>(call.Int("k", 0));
  return Cast(Equal(rows, call.builder().Iota(call[0].dim(1))),
              call.ElementType("dtype", call[0].dtype()));
}

Value OneHot(Call& call) {
  const Expr depth = call.Size(1);
  Value hot = Unsqueeze(Cast(call[0], DType::kI64), call.Int("axis", -1));
  if (call.opset() >= 11) hot = Select(Less(hot, 0.0), hot + call.builder().Dim(depth), hot);
  const Value is_hot =
      Equal(hot, AlongAxis(call.builder().Iota(depth), hot.Axis(call.Int("axis", -1)), hot.rank()));
  const Value on = Pick(call[2], 0, 1);
  return Select(is_hot, on, Pick(call[2], 0, 0));
}

Value ReverseSequence(Call& call) {
  const Value x = call[0];
  const int64_t axis = x.Axis(call.Int("time_axis", 0));
  const Value time = AlongAxis(call.builder().Iota(x.dim(axis)), axis, x.rank());
  const Value length = AlongAxis(call[1], x.Axis(call.Int("batch_axis", 1)), x.rank());
  const Value mirrored = length - time - 1.0;
  return TakeAlong(x, BroadcastTo(Select(Less(time, length), mirrored, time), x.shape()), axis);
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
  return {{"Gather", GatherAlong},
          {"GatherElements", [](Call& c) { return TakeAlong(c[0], c[1], c.Int("axis", 0)); }},
          {"CenterCropPad", CenterCropPad},
          {"EyeLike", EyeLike},
          {"OneHot", OneHot},
          {"ReverseSequence", ReverseSequence},
          {"GatherND", GatherNd},
          {"Pad", PadAxes},
          {"Slice", Slice},
          {"Split", Split},
          {"Trilu", Trilu}};
}

}  // namespace weft::onnx
