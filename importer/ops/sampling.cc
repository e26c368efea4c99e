// Ops that read an image at coordinates that are data.
#include <cmath>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// One of the neighbours that a coordinate takes, along one axis.
struct Tap {
  Value position;  // Within the axis.
  Value weight;
};

// The sum over every choice of one tap for each spatial axis. All have the rank of `shape`.
Value Interpolate(Value x, const Dims& axes, std::vector<Value> indices,
                  const std::vector<std::vector<Tap>>& taps, const Shape& shape,
                  Op combiner = Op::kAdd, size_t axis = 0) {
  if (axis == taps.size()) return Gather(x, axes, indices, shape);
  std::optional<Value> total;
  indices.push_back(x);
  for (const Tap& tap : taps[axis]) {
    indices.back() = Cast(tap.position, DType::kI32);
    const Value part = Interpolate(x, axes, indices, taps, shape, combiner, axis + 1) * tap.weight;
    total = total ? ir::Elementwise(combiner, {*total, part}) : part;
  }
  return *total;
}

Value Real(Value like, const Expr& e) { return Cast(like.builder().Dim(e), like.dtype()); }

Value Reflect(Value at, Value low, Value high) {
  const Value length = high - low;
  const Value phase = Unary(Op::kAbs, at - low) % (length * 2.0);
  return Select(Less(0.0, length), high - Unary(Op::kAbs, phase - length), low);
}

std::vector<Tap> GridTaps(Call& call, Value unit, const Expr& dim) {
  const std::string mode = call.String("mode", "linear");
  const std::string padding = call.String("padding_mode", "zeros");
  const bool corners = call.Int("align_corners", 0) != 0;
  const bool cubic = mode == "cubic" || mode == "bicubic";
  if (padding != "zeros" && padding != "border" && padding != "reflection")
    call.Fail("unknown padding_mode ", padding);
  const Value last = Real(unit, dim - 1);
  const auto clamp = [&](Value at) { return Minimum(Maximum(at, 0.0), last); };
  const auto fold = [&](Value at) {
    const Value margin = call.builder().Scalar(unit.dtype(), corners ? 0 : 0.5);
    return padding == "reflection" ? Reflect(at, -margin, last + margin) : at;
  };
  Value at = corners ? (unit + 1.0) * 0.5 * last : ((unit + 1.0) * Real(unit, dim) - 1.0) * 0.5;
  if (padding != "zeros" && !cubic) at = clamp(fold(at));
  const Value left = Unary(mode == "nearest" ? Op::kRound : Op::kFloor, at);
  const Value t = at - left;

  std::vector<Tap> taps;
  const auto add = [&](double step, Value weight) {
    const Value position = cubic ? fold(left + step) : left + step;
    const Value inside = clamp(position);
    taps.push_back({inside, padding == "zeros"
                                ? weight * Cast(Equal(position, inside), unit.dtype())
                                : weight});
  };
  if (mode == "nearest") {
    add(0, call.builder().Scalar(unit.dtype(), 1));
  } else if (cubic) {
    for (const double step : {-1, 0, 1, 2})
      add(step, ir::CubicWeight(step <= 0 ? t - step : step - t, -0.75, step == 0 || step == 1));
  } else {
    if (mode != "linear" && mode != "bilinear") call.Fail("unknown mode ", mode);
    add(0, 1.0 - t);
    add(1, t);
  }
  return taps;
}

Value GridSample(Call& call) {
  const Value x = call[0];
  const Value grid =
      Unsqueeze(Cast(call[1], call[1].dtype() == DType::kF64 ? DType::kF64 : DType::kF32), 1);
  const int spatial = x.rank() - 2;
  if (spatial < 1 || spatial > 3 || grid.rank() != x.rank() + 1)
    return call.Refuse("needs one to three spatial axes, and a grid for them");
  Shape shape = grid.shape();
  shape.pop_back();
  shape[1] = x.dim(1);
  Dims axes = {0, 1};
  std::vector<std::vector<Tap>> taps;
  for (int i = 0; i < spatial; ++i) {
    axes.push_back(-1);
    taps.push_back(GridTaps(call, Pick(grid, -1, spatial - 1 - i), x.dim(i + 2)));
  }
  return Cast(Interpolate(Cast(x, grid.dtype()), axes, {}, taps, shape), x.dtype());
}

Value AffineGrid(Call& call) {
  const Value theta = call[0];
  const Shape size = call.Sizes(1);
  const int spatial = static_cast<int>(size.size()) - 2;
  if (spatial < 1) return call.Fail("the size has no spatial axis");
  const bool corners = call.Int("align_corners", 0) != 0;
  const auto column = [&](int i) {
    return ReshapeAxes(Pick(theta, 2, i), 1, 0, Shape(spatial, 1));
  };
  Value grid = column(spatial);
  for (int i = 0; i < spatial; ++i) {
    const Expr& dim = size[i + 2];
    const Value twice = Cast(call.builder().Iota(dim), theta.dtype()) * 2.0 + (corners ? 0.0 : 1.0);
    const Value unit =
        AlongAxis(twice / Real(theta, corners ? Max(dim - 1, 1) : dim) - 1.0, i + 1, spatial + 2);
    grid = grid + unit * column(spatial - 1 - i);
  }
  return grid;
}

// Over [regions, rows, columns, samples of a row, samples of a column, channels]. The mask of the
// samples has the form that ends a kernel's loops at each region's own count.
Value RoiAlign(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  const bool half_pixel =
      call.String("coordinate_transformation_mode",
                  call.opset() < 16 ? "output_half_pixel" : "half_pixel") == "half_pixel";
  const bool average = call.String("mode", "avg") == "avg";
  const int64_t fixed = call.Int("sampling_ratio", 0);
  const Value regions = ReshapeAxes(
      call[1] * call.Float("spatial_scale", 1) - (half_pixel ? 0.5 : 0), 1, 0, Shape(5, 1));
  Shape shape = {call[1].dim(0), call.Int("output_height", 1), call.Int("output_width", 1), 1, 1,
                 x.dim(1)};
  std::vector<std::vector<Tap>> taps;
  Value count = builder.Scalar(x.dtype(), 1);
  std::vector<Value> lengths;
  for (const int i : {0, 1}) {
    const Value start = Pick(regions, -1, 1 - i);
    const Value length = Pick(regions, -1, 3 - i) - start;
    const Value bin = (half_pixel ? length : Maximum(length, 1.0)) / Real(x, shape[1 + i]);
    const Value samples =
        fixed > 0 ? builder.Scalar(x.dtype(), static_cast<double>(fixed)) : Unary(Op::kCeil, bin);
    const Shape most = ReadValues(
        Reduce(Op::kReduceMax, Cast(samples, DType::kI32), AxisRange(0, samples.rank())));
    if (!call.ok()) return x;
    shape[3 + i] = Max(most[0], 1);
    const auto counter = [&](int axis) {
      return AlongAxis(Cast(builder.Iota(shape[axis]), x.dtype()), axis, 6);
    };
    const Value corner = start + counter(1 + i) * bin;
    const Value at = corner + (counter(3 + i) + 0.5) * bin / Maximum(samples, 1.0);
    const Value last = Real(x, x.dim(2 + i) - 1);
    const Value above = LessEqual(-1.0, at);
    const Value counts = Cast(above & LessEqual(at, last + 1.0), x.dtype());
    const Value inside = Minimum(Maximum(at, 0.0), last);
    const Value left = Unary(Op::kFloor, inside);
    const Value t = inside - left;
    taps.push_back({{left, (1.0 - t) * counts}, {Minimum(left + 1.0, last), t * counts}});
    count = count * Maximum(samples, 1.0);
    lengths.push_back(Cast(samples, DType::kI64));
  }
  const auto is_sample = [&](int i) {
    return Less(BroadcastTo(AlongAxis(builder.Iota(shape[3 + i]), 3 + i, 6), shape), lengths[i]);
  };
  const Value in_row = is_sample(0);
  const Value sampled = in_row & is_sample(1);
  const Value image = ReshapeAxes(call[2], 1, 0, Shape(5, 1));
  const Value values =
      Interpolate(x, {-1, 5, -1, -1}, {image}, taps, shape, average ? Op::kAdd : Op::kMax);
  const Value zero = builder.Scalar(x.dtype(), 0);
  Value y = Reduce(average ? Op::kReduceSum : Op::kReduceMax,
                   Select(sampled, values, average ? zero : builder.Scalar(x.dtype(), -INFINITY)),
                   {3, 4});
  y = average ? y / count : Select(Equal(y, -INFINITY), zero, y);
  return MoveAxis(ReshapeAxes(y, 3, 2, {}), 3, 1);
}

}  // namespace

Lowerings SamplingLowerings() {
  return {{"AffineGrid", AffineGrid}, {"GridSample", GridSample}, {"RoiAlign", RoiAlign}};
}

}  // namespace weft::onnx
