// Convolutions: plain, transposed, deformable and causal.
#include <utility>

#include "weft/importer/ops/geometry.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Geometry WeightGeometry(Call& call, Value filters) {
  const Shape window = Spatial(filters);
  const Dims declared = call.IntList("kernel_shape");
  for (size_t i = 0; i < declared.size(); ++i) {
    call.builder().Require(Eq(declared.size() == window.size() ? window[i] : -1, declared[i]),
                           "kernel_shape differs from the weights' shape");
  }
  return ReadGeometry(call, Spatial(filters));
}

Value AddBias(Call& call, Value y) {
  return call.HasInput(2) ? y + BroadcastTo(AlongAxis(call[2], 1, y.rank()), y.shape()) : y;
}

// The rest of a convolution, from what each tap has found: [n, channels, taps, positions].
Value ApplyFilters(Call& call, Value taps, Value weights, const Shape& positions) {
  const int64_t groups = call.Int("group", 1);
  if (groups < 1) return call.Fail("the number of groups is not positive");
  call.builder().Require(Eq(taps.dim(1), weights.dim(1) * groups),
                         "the channels of the input and the weights differ");
  const Expr depth = weights.dim(1) * taps.dim(2);
  const Expr each = FloorDiv(weights.dim(0), groups);
  const Value filters = Reshape(weights, {groups, each, depth});
  const Value patches = Reshape(taps, {taps.dim(0), groups, depth, taps.dim(3)});
  // A product stores its operands, which a few filters do not repay.
  const Value y = call.facts().Proves(Le(each, 4))
                      ? Reduce(Op::kReduceSum, Unsqueeze(filters, 3) * Unsqueeze(patches, 2), {3})
                      : MatMul(filters, patches);
  Shape shape = {taps.dim(0), weights.dim(0)};
  shape.insert(shape.end(), positions.begin(), positions.end());
  return Reshape(y, shape);
}

// For weights whose shape is not static, such as a template that is looked for in an image.
Value ConvolveByTaps(Call& call, const Geometry& g, Value x, Value weights) {
  const ir::Slide slide = Padded(g, x, false);
  const Shape positions = Positions(g, slide, Spatial(x));
  for (const Expr& count : positions)
    call.builder().Require(Ge(count, 1), "the input is smaller than the window");
  const Value offsets = TapOffsets(call.builder(), g.window, slide, Spatial(x), positions);
  // The padding's offset counts from the end, to a zero.
  const Value planes = PadAxis(Reshape(x, {x.dim(0), x.dim(1), Product(Spatial(x))}), 2, 0, 1);
  return ApplyFilters(call, Take(planes, offsets, 2), weights, positions);
}

// Over [n, offset groups, channels of one, taps, positions].
Value DeformConv(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  const Geometry g = WeightGeometry(call, call[1]);
  const int64_t groups = call.Int("offset_group", 1);
  if (!call.ok() || groups < 1 || g.rank() > 3)
    return call.Fail("needs up to three spatial axes, and a positive offset_group");
  const Shape image = Spatial(x);
  const Shape positions = Positions(g, g.slide, image);
  const Shape apart = {x.dim(0), groups, 1, Product(g.window), Product(positions)};
  const Value shifts =
      Reshape(Cast(call[2], DType::kF32), {apart[0], groups, 1, apart[3], g.rank(), apart[4]});
  Shape both = g.window;
  both.insert(both.end(), positions.begin(), positions.end());
  // The neighbours so far: an offset in a channel, and a weight.
  std::vector<std::pair<Value, Value>> corners = {
      {builder.Dim(0), call.HasInput(4) ? Reshape(Cast(call[4], DType::kF32), apart)
                                        : builder.Scalar(DType::kF32, 1)}};
  for (int i = 0; i < g.rank(); ++i) {
    const auto along = [&](int axis, int64_t step) {
      return AlongAxis(builder.Iota(both[axis]), axis, 2 * g.rank()) * static_cast<double>(step);
    };
    const Value tap = along(i, g.slide.dilations[i]);
    const Value plain = tap + along(g.rank() + i, g.slide.strides[i]) - builder.Dim(g.slide.low[i]);
    const Value start = Cast(Reshape(BroadcastTo(plain, both), {apart[3], apart[4]}), DType::kF32);
    const Value at = start + Pick(shifts, 4, i);
    const Value last = Cast(builder.Dim(image[i] - 1), DType::kF32);
    for (const auto& [offset, weight] : std::exchange(corners, {})) {
      for (const double side : {0, 1}) {
        const Value near = Unary(Op::kFloor, at) + side;
        const Value inside = Minimum(Maximum(near, 0.0), last);
        const Value share = 1.0 - Unary(Op::kAbs, at - near);
        const Value before = offset * builder.Dim(image[i]);
        corners.emplace_back(before + Cast(inside, DType::kI64),
                             weight * share * Cast(Equal(near, inside), DType::kF32));
      }
    }
  }
  Shape shape = apart;
  shape[2] = FloorDiv(x.dim(1), groups);
  const Value planes = Reshape(x, {shape[0], groups, shape[2], Product(image)});
  Value taps = builder.Scalar(x.dtype(), 0);
  for (const auto& [offset, weight] : corners) {
    const Value found = Gather(planes, {0, 1, 2, -1}, {offset}, shape);
    taps = taps + found * Cast(weight, x.dtype());
  }
  const Value y = ApplyFilters(call, ReshapeAxes(taps, 1, 2, {x.dim(1)}), call[1], positions);
  return call.HasInput(3) ? y + AlongAxis(call[3], 1, y.rank()) : y;
}

Value ConvolveTransposed(Call& call) {
  const Value x = call[0];
  if (!ir::StaticDims(call[1].shape())) return call.Refuse("the weights need a static shape");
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

Results CausalConvWithState(Call& call) {
  call.RefuseIfSet("ndim", 1);
  for (const char* name : {"state_update_capacity", "state_window", "state_length",
                           "input_channel_offset", "input_channels"})
    call.RefuseIfSet(name);
  const bool channels_last = call.Int("channels_last", 0) != 0;
  const int64_t state_order = call.Int("state_channels_last", -1);
  const bool state_last = state_order < 0 ? channels_last : state_order != 0;
  const auto turned = [](Value x, bool turns) { return turns ? SwapAxes(x, 1, 2) : x; };
  const Value x = turned(call[0], channels_last);
  const int64_t dilation = call.Int("dilation", 1);
  const Expr reach = (call[1].dim(2) - 1) * dilation;
  const Value padded =
      call.HasInput(3) ? ir::Concat({turned(call[3], state_last), x}, 2) : PadAxis(x, 2, reach, 0);
  const Value y = AddBias(call, Conv(padded, call[1], {{1}, {dilation}, {0}, {0}},
                                     call[1].dim(0).AsConstant().value_or(0)));
  const Activation activate = FindActivation(call, call.String("activation", "none"),
                                             [](int, double usual) { return usual; });
  return std::vector{turned(activate(y), channels_last),
                     turned(SliceAxis(padded, 2, x.dim(2), reach), state_last)};
}

}  // namespace

Value Convolve(Call& call, Value x, Value weights) {
  const Geometry g = WeightGeometry(call, weights);
  if (call.ok() && !ir::StaticDims(weights.shape())) return ConvolveByTaps(call, g, x, weights);
  return Conv(x, weights, Padded(g, x, false), call.Int("group", 1));
}

Lowerings ConvolutionLowerings() {
  return {{"CausalConvWithState", CausalConvWithState},
          {"Conv", [](Call& c) { return AddBias(c, Convolve(c, c[0], c[1])); }},
          {"ConvTranspose", ConvolveTransposed},
          {"DeformConv", DeformConv},
          {"com.microsoft.CausalConvWithState", CausalConvWithState}};
}

}  // namespace weft::onnx
