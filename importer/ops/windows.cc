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
Geometry ReadGeometry(Call& call, const Dims& window) {
  const size_t rank = window.size();
  Geometry g = {window,
                {call.IntList("strides", Dims(rank, 1)), call.IntList("dilations", Dims(rank, 1))},
                call.String("auto_pad", "NOTSET")};
  Dims pads = call.IntList("pads", Dims(2 * rank, 0));
  const auto positive = [&](const Dims& list) {
    return list.size() == rank &&
           std::ranges::all_of(list, [](int64_t n) { return n > 0 && n <= INT32_MAX; });
  };
  if (rank == 0 || call[0].rank() != std::ssize(window) + 2 || pads.size() != 2 * rank ||
      !positive(window) || !positive(g.slide.strides) || !positive(g.slide.dilations)) {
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

Geometry WeightGeometry(Call& call) {
  const Dims weights = ir::StaticDims(call[1].shape()).value_or(Dims());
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

Value Convolve(Call& call) {
  const Geometry g = WeightGeometry(call);
  return AddBias(call, Conv(call[0], call[1], Padded(g, call[0], false), call.Int("group", 1)));
}

Value ConvolveTransposed(Call& call) {
  const Value x = call[0];
  Geometry g = WeightGeometry(call);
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

Value MaxPool(Call& call) {
  call.Ignore("storage_order");  // Of the indices, an output that is refused.
  const Geometry g = ReadGeometry(call, call.IntList("kernel_shape"));
  return Pool(Op::kWindowMax, call[0], g.window, Padded(g, call[0], call.Int("ceil_mode", 0) != 0));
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

Lowerings WindowLowerings() {
  return {{"AveragePool", AveragePool},
          {"Conv", Convolve},
          {"ConvTranspose", ConvolveTransposed},
          {"MaxPool", MaxPool}};
}

}  // namespace weft::onnx
