// Convolution and pooling.
#include <algorithm>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

struct Geometry {
  Dims window;
  ir::Slide slide;  // With the pads as written.
  std::string auto_pad;

  int rank() const { return static_cast<int>(window.size()); }
  Expr Reach(int i) const { return Expr(window[i] - 1) * slide.dilations[i] + 1; }
  bool same() const { return auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"; }
  Expr LowHalf(const Expr& total) const {
    return auto_pad == "SAME_UPPER" ? FloorDiv(total, 2) : CeilDiv(total, 2);
  }
};

// Has rank 0 after an error.
Geometry ReadGeometry(Call& call, const Dims& window,
                      std::optional<int64_t> image_rank = std::nullopt) {
  const size_t rank = window.size();
  Geometry g = {window,
                {call.IntList("strides", Dims(rank, 1)), call.IntList("dilations", Dims(rank, 1))},
                call.String("auto_pad", "NOTSET")};
  Dims pads = call.IntList("pads", Dims(2 * rank, 0));
  const auto positive = [&](const Dims& list) {
    return list.size() == rank &&
           std::ranges::all_of(list, [](int64_t n) { return n > 0 && n <= INT32_MAX; });
  };
  if (rank == 0 || image_rank.value_or(call[0].rank()) != std::ssize(window) + 2 ||
      pads.size() != 2 * rank || !positive(window) || !positive(g.slide.strides) ||
      !positive(g.slide.dilations)) {
    call.Fail("the kernel shape, strides, dilations or pads do not suit an input of rank ",
              call[0].rank());
  }
  if (!g.same() && g.auto_pad != "VALID" && g.auto_pad != "NOTSET" && !g.auto_pad.empty()) {
    call.Fail("unknown auto_pad ", g.auto_pad);
  }
  if (!call.ok()) return {};
  if (g.auto_pad == "VALID") std::ranges::fill(pads, 0);
  g.slide.low.assign(pads.begin(), pads.begin() + g.rank());
  g.slide.high.assign(pads.begin() + g.rank(), pads.end());
  return g;
}

Geometry WeightGeometry(Call& call, Value filters) {
  const Dims weights = ir::StaticDims(filters.shape()).value_or(Dims());
  if (weights.size() < 3) {
    call.Refuse("the weights need a static shape of rank 3 or more");
    return {};
  }
  const Dims window(weights.begin() + 2, weights.end());
  if (call.IntList("kernel_shape", window) != window)
    call.Fail("kernel_shape differs from the weights' shape");
  return ReadGeometry(call, window);
}

// Padding past the last window changes nothing. Each case below adds as much of that as makes the
// total constant, which keeps the result's dims simple.
ir::Slide Padded(const Geometry& g, Value x, bool ceil_mode) {
  ir::Slide slide = g.slide;
  for (int i = 0; i < g.rank(); ++i) {
    if (g.same()) {
      slide.low[i] = g.LowHalf(Max(g.Reach(i) - 1 - Mod(x.dim(i + 2) - 1, slide.strides[i]), 0));
      slide.high[i] = g.Reach(i) - 1 - slide.low[i];
    } else if (ceil_mode) {
      // No window starts in the padding.
      slide.high[i] = Min(slide.high[i] + slide.strides[i] - 1, g.Reach(i) - 1);
    }
  }
  return slide;
}

Value AddBias(Call& call, Value y) {
  return call.HasInput(2) ? y + BroadcastTo(AlongAxis(call[2], 1, y.rank()), y.shape()) : y;
}

// For each output position of each tap, [taps, positions]: where it is in one channel of `image`,
// with the first axis or the last varying fastest, or -1 in the padding.
Value TapOffsets(ir::Builder& builder, const Dims& window, const ir::Slide& slide,
                 const Shape& image, const Shape& positions, bool first_fastest = false) {
  const int rank = static_cast<int>(window.size());
  Value offset = builder.Dim(0);
  Value inside = builder.Scalar(DType::kBool, 1);
  for (int n = 0; n < rank; ++n) {
    const int i = first_fastest ? rank - 1 - n : n;
    const Value tap =
        AlongAxis(builder.Iota(window[i]), i, 2 * rank) * static_cast<double>(slide.dilations[i]);
    const Value start = AlongAxis(builder.Iota(positions[i]), rank + i, 2 * rank) *
                        static_cast<double>(slide.strides[i]);
    const Value at = tap + start - builder.Dim(slide.low[i]);
    const Value dim = builder.Dim(image[i]);
    inside = inside & LessEqual(0.0, at);
    inside = inside & Less(at, dim);
    offset = offset * dim + at;
  }
  return Reshape(Select(inside, offset, builder.Dim(-1)),
                 {Product(ir::ToShape(window)), Product(positions)});
}

Shape Spatial(Value x) {
  const Shape shape = x.shape();
  return {shape.begin() + std::min(x.rank(), 2), shape.end()};
}

Value ConvolveTransposed(Call& call) {
  const Value x = call[0];
  Geometry g = WeightGeometry(call, call[1]);
  const Dims extra = call.IntList("output_padding", Dims(g.rank(), 0));
  Dims wanted = call.IntList("output_shape");
  if (std::ssize(wanted) == g.rank() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!call.ok() || std::ssize(extra) != g.rank() ||
      (!wanted.empty() && std::ssize(wanted) != g.rank())) {
    return call.Fail("output_padding or output_shape has the wrong length");
  }
  for (int i = 0; i < g.rank(); ++i) {
    if (!wanted.empty() || g.same()) {
      const Expr full = (x.dim(i + 2) - 1) * g.slide.strides[i] + g.Reach(i) + extra[i];
      const Expr total =
          wanted.empty() ? Max(full - x.dim(i + 2) * g.slide.strides[i], 0) : full - wanted[i];
      g.slide.low[i] = g.LowHalf(Max(total, 0));
      g.slide.high[i] = total - g.slide.low[i];
    }
    g.slide.high[i] = g.slide.high[i] - extra[i];
  }
  return AddBias(call, ConvTranspose(x, call[1], g.slide, call.Int("group", 1)));
}

Results MaxPool(Call& call) {
  const Value x = call[0];
  ir::Builder& builder = call.builder();
  const bool column_major = call.Int("storage_order", 0) != 0;
  const Geometry g = ReadGeometry(call, call.IntList("kernel_shape"));
  const ir::Slide slide = Padded(g, x, call.Int("ceil_mode", 0) != 0);
  const Value y = Pool(Op::kWindowMax, x, g.window, slide);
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
  const Geometry g = ReadGeometry(call, call.IntList("kernel_shape"));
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

Value ColumnsToImage(Call& call) {
  const Value x = call[0];
  const Shape image = call.Sizes(1);
  const Geometry g = ReadGeometry(call, call.Ints(2), std::ssize(image) + 2);
  if (!call.ok()) return x;
  Shape positions;
  for (int i = 0; i < g.rank(); ++i)
    positions.push_back(
        FloorDiv(g.slide.low[i] + image[i] + g.slide.high[i] - g.Reach(i), g.slide.strides[i]) + 1);
  const Value offsets = Flatten(TapOffsets(call.builder(), g.window, g.slide, image, positions));
  const Expr channels = FloorDiv(x.dim(1), Product(ir::ToShape(g.window)));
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
  const Geometry g = ReadGeometry(call, call.IntList("kernel_shape"));
  return power(Pool(Op::kWindowSum, x, g.window, Padded(g, x, call.Int("ceil_mode", 0) != 0)),
               1 / p);
}

Results CausalConvWithState(Call& call) {
  const Value x = call[0];
  const Expr reach = call[1].dim(2) - 1;
  const Value padded = call.HasInput(3) ? ir::Concat({call[3], x}, 2) : PadAxis(x, 2, reach, 0);
  Value y = AddBias(
      call, Conv(padded, call[1], {{1}, {1}, {0}, {0}}, call[1].dim(0).AsConstant().value_or(0)));
  const std::string activation = call.String("activation", "none");
  if (activation == "silu" || activation == "swish") {
    y = y * Sigmoid(y);
  } else if (activation != "none") {
    return call.Fail("unknown activation ", activation);
  }
  return std::vector{y, SliceAxis(padded, 2, x.dim(2), reach)};
}

Value AveragePool(Call& call) {
  const Value x = call[0];
  const Geometry g = ReadGeometry(call, call.IntList("kernel_shape"));
  const bool counts_pads = call.Int("count_include_pad", 0) != 0;
  ir::Slide slide = Padded(g, x, call.Int("ceil_mode", 0) != 0);
  const Value sum = Pool(Op::kWindowSum, x, g.window, slide);
  // The divisor is the same window's sum over ones, wherever elements count.
  Shape counted = {1, 1};
  bool whole_windows = true;
  for (int i = 0; i < g.rank(); ++i) {
    counted.push_back(x.dim(i + 2));
    if (counts_pads) {
      const Expr high = g.same() ? slide.high[i] : Min(g.slide.high[i], slide.high[i]);
      counted.back() = slide.low[i] + counted.back() + high;
      slide.low[i] = 0;
      slide.high[i] = slide.high[i] - high;
    }
    whole_windows &= slide.low[i] == 0 && slide.high[i] == 0;
  }
  if (whole_windows)
    return sum / Cast(call.builder().Dim(Product(ir::ToShape(g.window))), x.dtype());
  return sum / Pool(Op::kWindowSum, BroadcastTo(call.builder().Scalar(x.dtype(), 1), counted),
                    g.window, slide);
}

}  // namespace

Value Convolve(Call& call, Value x, Value weights) {
  const Geometry g = WeightGeometry(call, weights);
  return Conv(x, weights, Padded(g, x, false), call.Int("group", 1));
}

Lowerings WindowLowerings() {
  return {{"AveragePool", AveragePool},
          {"CausalConvWithState", CausalConvWithState},
          {"Col2Im", ColumnsToImage},
          {"Conv", [](Call& c) { return AddBias(c, Convolve(c, c[0], c[1])); }},
          {"GlobalLpPool", [](Call& c) { return LpPool(c, true); }},
          {"LpPool", [](Call& c) { return LpPool(c, false); }},
          {"MaxUnpool", MaxUnpool},
          {"ConvTranspose", ConvolveTransposed},
          {"MaxPool", MaxPool}};
}

}  // namespace weft::onnx
