// Pooling, and the ops that undo a window: MaxUnpool and Col2Im.
#include "weft/importer/ops/geometry.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Geometry PoolGeometry(Call& call) {
  return ReadGeometry(call, ir::ToShape(call.IntList("kernel_shape")));
}

// ONNX Runtime rounds a negative number of strides up to 0, so an input that is short of one window
// by less than a stride still gives an element.
ir::Slide PoolPadded(Call& call, const Geometry& g, Value x) {
  const bool ceil_mode = call.Int("ceil_mode", 0) != 0;
  ir::Slide slide = Padded(g, x, ceil_mode);
  for (int i = 0; i < g.rank() && !ceil_mode && !g.same(); ++i) {
    const Expr lacking = g.Reach(i) - slide.low[i] - x.dim(i + 2) - slide.high[i];
    call.builder().Require(Lt(lacking, Min(slide.strides[i], g.Reach(i))),
                           "the input is smaller than the window");
    slide.high[i] = call.facts().Simplify(slide.high[i] + Max(lacking, 0));
  }
  return slide;
}

Results MaxPool(Call& call) {
  const Value x = call[0];
  ir::Builder& builder = call.builder();
  const bool column_major = call.Int("storage_order", 0) != 0;
  const Geometry g = PoolGeometry(call);
  const ir::Slide slide = PoolPadded(call, g, x);
  const Value y = Pool(Op::kWindowMax, x, g.StaticWindow(), slide);
  if (!call.HasOutput(1) || !call.ok()) return y;

  const Expr planes = x.dim(0) * x.dim(1);
  const Expr area = Product(Spatial(x));
  const Value offsets = TapOffsets(builder, g.window, slide, Spatial(x), Spatial(y));
  const Value taps = Take(Reshape(x, {planes, area}), offsets, 1);
  const Value equal = Equal(taps, Reshape(y, {planes, 1, offsets.dim(1)}));
  const Value first =
      ArgExtreme(Op::kReduceMax, Cast(equal & LessEqual(0.0, offsets), DType::kI32), 1, false);
  const Value named = TapOffsets(builder, g.window, slide, Spatial(x), Spatial(y), column_major);
  const Value within = Gather(named, {-1, 2}, {first}, first.shape());
  const Value plane = AlongAxis(builder.Iota(planes), 0, 3);
  return std::vector{y, Reshape(within + plane * builder.Dim(area), y.shape())};
}

Value MaxUnpool(Call& call) {
  const Geometry g = PoolGeometry(call);
  Shape shape = call[0].shape();
  for (int i = 0; i < g.rank(); ++i)
    shape[i + 2] =
        (shape[i + 2] - 1) * g.slide.strides[i] + g.Reach(i) - g.slide.low[i] - g.slide.high[i];
  const Value zeros = call.builder().Full({Product(shape)}, call[0].dtype(), 0);
  const Value values = Flatten(call[0]);
  Value y = Reshape(Scatter(zeros, {-1}, {Flatten(call[1])}, values), shape);
  const Shape wanted = call.HasInput(2) ? call.Sizes(2) : shape;
  if (wanted.size() != shape.size()) return call.Fail("output_shape has the wrong length");
  for (int i = 0; i < std::ssize(shape); ++i) y = PadAxis(y, i, 0, wanted[i] - shape[i]);
  return y;
}

// More shifted copies than this are too much code.
constexpr int64_t kMostOverlaps = 64;

// The windows that reach one stride's worth of positions, along axis `i`.
Expr Overlaps(const Geometry& g, int i) { return CeilDiv(g.Reach(i), g.slide.strides[i]); }

// `x` is [n, c, taps..., windows...]. Adds the taps into their places along the first `count`
// spatial axes, whose taps become 1. Tap a * stride + b of window p lands in row p + a and column b
// of the padded image, seen as rows of one stride; so that is a sum, over a, of shifted slices.
Value OverlapAndAdd(Value x, const Geometry& g, const Shape& image, int count) {
  if (count == 0) return x;
  const int i = count - 1;
  const int64_t taps = 2 + i;
  const int64_t windows = taps + g.rank();
  const int64_t stride = g.slide.strides[i];
  const int64_t dilation = g.slide.dilations[i];
  const int64_t overlaps = Overlaps(g, i).constant();
  std::optional<Value> sum;
  for (int64_t a = 0; a < overlaps; ++a) {
    const int64_t first = (a * stride + dilation - 1) / dilation;
    const int64_t end =
        std::min(((a + 1) * stride + dilation - 1) / dilation, g.window[i].constant());
    if (first >= end) continue;
    Value part = OverlapAndAdd(SliceAxis(x, taps, first, end - first), g, image, i);
    // Zeros go between the taps, and around them.
    if (dilation > 1 && end - first > 1) {
      part = PadAxis(Unsqueeze(part, taps + 1), taps + 1, 0, dilation - 1);
      part = ReshapeAxes(part, taps, 2, {(end - first) * dilation});
      part = SliceAxis(part, taps, 0, (end - first - 1) * dilation + 1);
    }
    const int64_t before = first * dilation - a * stride;
    part = PadAxis(part, taps, before, stride - before - part.dim(taps));
    part = PadAxis(part, windows, a, overlaps - a);
    sum = sum ? *sum + part : part;
  }
  const Value rows = MoveAxis(sum.value_or(x), taps, windows);
  const Value line = ReshapeAxes(rows, windows - 1, 2, {rows.dim(windows - 1) * stride});
  return Unsqueeze(SliceAxis(line, windows - 1, g.slide.low[i], image[i]), taps);
}

Value ColumnsToImage(Call& call) {
  const Value x = call[0];
  const Shape image = call.Sizes(1);
  const Geometry g = ReadGeometry(call, call.Sizes(2), std::ssize(image) + 2);
  if (!call.ok()) return x;
  const Shape positions = Positions(g, g.slide, image);
  const Expr channels = FloorDiv(x.dim(1), Product(g.window));
  Expr overlaps = 1;
  for (int i = 0; i < g.rank(); ++i) {
    const bool crops = g.slide.low[i].constant() < 0 || g.slide.high[i].constant() < 0;
    overlaps = overlaps * (crops ? kMostOverlaps + 1 : Overlaps(g, i));
  }
  if (overlaps.AsConstant().value_or(kInt64Max) <= kMostOverlaps) {
    Shape shape = {x.dim(0), channels};
    shape.insert(shape.end(), g.window.begin(), g.window.end());
    shape.insert(shape.end(), positions.begin(), positions.end());
    const Value columns = Reshape(x, shape);
    return call.ok() ? ReshapeAxes(OverlapAndAdd(columns, g, image, g.rank()), 2, g.rank(), {}) : x;
  }
  const Value offsets = Flatten(TapOffsets(call.builder(), g.window, g.slide, image, positions));
  const Value columns = Reshape(x, {x.dim(0), channels, offsets.dim(0)});
  // The padding's offset counts from the end, to a spare element.
  const Value zeros = call.builder().Full({x.dim(0), channels, Product(image) + 1}, x.dtype(), 0);
  return ReshapeAxes(
      SliceAxis(Scatter(zeros, {0, 1, -1}, {offsets}, columns, 1), 2, 0, Product(image)), 2, 1,
      image);
}

Value LpPool(Call& call, bool global) {
  const double p = static_cast<double>(call.Int("p", 2));
  const auto power = [&](Value x, double n) {
    return ir::Elementwise(Op::kPow, {x, call.builder().Scalar(x.dtype(), n)});
  };
  const Value x = power(Unary(Op::kAbs, call[0]), p);
  if (global) return power(Reduce(Op::kReduceSum, x, AxisRange(2, x.rank())), 1 / p);
  const Geometry g = PoolGeometry(call);
  return power(Pool(Op::kWindowSum, x, g.StaticWindow(), PoolPadded(call, g, x)), 1 / p);
}

Value AveragePool(Call& call) {
  const Value x = call[0];
  const Geometry g = PoolGeometry(call);
  const bool counts_pads = call.Int("count_include_pad", 0) != 0;
  const bool ceil_mode = call.Int("ceil_mode", 0) != 0;
  ir::Slide slide = PoolPadded(call, g, x);
  const Value sum = Pool(Op::kWindowSum, x, g.StaticWindow(), slide);
  // The divisor is the same window's sum over ones, wherever elements count.
  Shape counted = {1, 1};
  Expr divisor = 1;  // If all windows have the same.
  for (int i = 0; i < g.rank(); ++i) {
    counted.push_back(x.dim(i + 2));
    const bool is_plain = !ceil_mode && !g.same();
    if (counts_pads) {
      // Before opset 19, ONNX Runtime counts all of a window that is larger than the input.
      const bool all = g.same() || (is_plain && call.opset() < 19);
      const Expr high = all ? slide.high[i] : Min(g.slide.high[i], slide.high[i]);
      counted.back() = slide.low[i] + counted.back() + high;
      slide.low[i] = 0;
      slide.high[i] = slide.high[i] - high;
    }
    if (slide.low[i] == 0 && slide.high[i] == 0) {
      divisor = divisor * g.window[i];
    } else if (is_plain && (counts_pads || (slide.low[i] == 0 && g.slide.high[i] == 0))) {
      divisor = divisor * Min(g.window[i], CeilDiv(counted.back(), slide.dilations[i]));
    } else {
      divisor = Expr::Invalid();
    }
  }
  if (divisor.valid()) return sum / Cast(call.builder().Dim(divisor), x.dtype());
  return sum / Pool(Op::kWindowSum, BroadcastTo(call.builder().Scalar(x.dtype(), 1), counted),
                    g.StaticWindow(), slide);
}

}  // namespace

Lowerings WindowLowerings() {
  return {{"AveragePool", AveragePool},
          {"Col2Im", ColumnsToImage},
          {"GlobalLpPool", [](Call& c) { return LpPool(c, true); }},
          {"LpPool", [](Call& c) { return LpPool(c, false); }},
          {"MaxUnpool", MaxUnpool},
          {"MaxPool", MaxPool}};
}

}  // namespace weft::onnx
