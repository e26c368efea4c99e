#include "weft/ir/composites.h"

#include <cmath>
#include <numbers>

#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

Value Shifted(Value x, const Dims& axes) { return x - Reduce(Op::kReduceMax, x, axes); }

// Puts `dilation - 1` zeros between the elements along `axis`.
Value Dilate(Value x, int64_t axis, int64_t dilation) {
  if (dilation == 1) return x;
  const Expr size = x.dim(axis);
  x = PadAxis(ReshapeAxes(x, axis, 1, {size, 1}), axis + 1, 0, dilation - 1);
  return SliceAxis(ReshapeAxes(x, axis, 2, {size * dilation}), axis, 0, (size - 1) * dilation + 1);
}

}  // namespace

Value Sigmoid(Value x) { return 1.0 / (1.0 + Unary(Op::kExp, -x)); }

Value Gelu(Value x, bool tanh_approximation) {
  const Value gate =
      tanh_approximation
          ? Unary(Op::kTanh, (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))
          : Unary(Op::kErf, x * (1 / std::numbers::sqrt2));
  return x * 0.5 * (gate + 1.0);
}

Value Mean(Value x, const Dims& axes) {
  // A sum or a count can pass the largest half.
  if (x.dtype() == DType::kF16) return Cast(Mean(Cast(x, DType::kF32), axes), DType::kF16);
  Expr count = 1;
  for (const int64_t axis : axes) count = count * x.dim(axis);
  return Reduce(Op::kReduceSum, x, axes) / Cast(x.builder().Dim(count), x.dtype());
}

Value ArgExtreme(Op op, Value x, int64_t axis, bool last) {
  Builder& builder = x.builder();
  builder.Require(Ge(x.dim(axis), 1), "an empty axis has no extreme");
  const Value position = AlongAxis(builder.Iota(x.dim(axis)), x.Axis(axis), x.rank());
  Value hit = Equal(x, Reduce(op, x, {axis}));
  // A NaN is the extreme, and does not equal itself.
  if (IsFloat(x.dtype())) hit = Elementwise(Op::kOr, {hit, Unary(Op::kNot, Equal(x, x))});
  const Value miss = builder.Dim(last ? -1 : x.dim(axis));
  return Reduce(last ? Op::kReduceMax : Op::kReduceMin, Select(hit, position, miss), {axis});
}

Value Softmax(Value x, const Dims& axes) {
  const Value exponential = Unary(Op::kExp, Shifted(x, axes));
  return exponential * (1.0 / Reduce(Op::kReduceSum, exponential, axes));
}

Value LogSoftmax(Value x, const Dims& axes) {
  const Value shifted = Shifted(x, axes);
  return shifted - Unary(Op::kLog, Reduce(Op::kReduceSum, Unary(Op::kExp, shifted), axes));
}

Value Standardize(Value x, const Dims& axes, double epsilon) {
  const Value wide = x.dtype() == DType::kF16 ? Cast(x, DType::kF32) : x;
  return Cast(RmsNormalize(wide - Mean(wide, axes), axes, epsilon), x.dtype());
}

Value RmsNormalize(Value x, const Dims& axes, double epsilon) {
  const Value wide = x.dtype() == DType::kF16 ? Cast(x, DType::kF32) : x;
  return Cast(wide * (1.0 / Unary(Op::kSqrt, Mean(wide * wide, axes) + epsilon)), x.dtype());
}

Value CubicWeight(Value distance, double a, bool near) {
  const Value d = distance;
  return near ? (d * (a + 2) - (a + 3)) * d * d + 1.0 : ((d * a - 5 * a) * d + 8 * a) * d - 4 * a;
}

// Output position q*stride + r sees only the taps r, r + stride, ... So each phase r is a plain
// convolution with those taps reversed; all phases run as one, and their results are interleaved.
Value ConvTranspose(Value x, Value weights, const Slide& slide, int64_t groups) {
  Builder& builder = x.builder();
  const int spatial = x.rank() - 2;
  if (spatial < 1 || weights.rank() != x.rank() || groups < 1 || Mod(weights.dim(0), groups) != 0) {
    return builder.Fail(Invalid("the input ", weft::ToString(x.shape()),
                                " does not suit the weights ", weft::ToString(weights.shape()),
                                " in ", groups, " groups"));
  }
  const Expr channels = FloorDiv(weights.dim(0), groups);
  const Expr filters = weights.dim(1) * groups;
  Slide plain = {Dims(spatial, 1), Dims(spatial, 1), Shape(spatial), Shape(spatial)};
  Shape full(spatial);
  for (int i = spatial - 1; i >= 0; --i) {
    weights = Dilate(weights, i + 2, slide.dilations[i]);
    const Expr reach = weights.dim(i + 2);
    const Expr taps = CeilDiv(reach, slide.strides[i]);
    weights = PadAxis(weights, i + 2, 0, taps * slide.strides[i] - reach);
    weights = Reverse(ReshapeAxes(weights, i + 2, 1, {taps, slide.strides[i]}), i + 2);
    plain.low[i] = plain.high[i] = taps - 1;
    full[i] = (x.dim(i + 2) - 1) * slide.strides[i] + reach;
  }
  // From [groups, channels, out, (tap, phase)...] to [groups, phase..., out, channels, tap...].
  Dims to_filters = {0};
  for (int i = 0; i < spatial; ++i) to_filters.push_back(4 + 2 * i);
  to_filters.insert(to_filters.end(), {2, 1});
  for (int i = 0; i < spatial; ++i) to_filters.push_back(3 + 2 * i);
  Shape phases = ToShape(slide.strides);
  phases.insert(phases.begin(), groups);
  phases.push_back(weights.dim(1));
  weights = Transpose(ReshapeAxes(weights, 0, 1, {groups, channels}), to_filters);
  Value y = Conv(x, ReshapeAxes(weights, 0, 2 + spatial, {Product(phases)}), plain, groups);

  // From [n, groups, phase..., out, position...] to [n, groups * out, (position, phase)...].
  Dims interleave = {0, 1, 2 + spatial};
  for (int i = 0; i < spatial; ++i) interleave.insert(interleave.end(), {3 + spatial + i, 2 + i});
  y = ReshapeAxes(Transpose(ReshapeAxes(y, 1, 1, phases), interleave), 1, 2, {filters});
  for (int i = 0; i < spatial; ++i) {
    y = ReshapeAxes(y, i + 2, 2, {y.dim(i + 2) * slide.strides[i]});
    const Expr end = full[i] - slide.high[i];
    const Facts& facts = builder.facts();
    const Expr before = facts.Simplify(Max(-slide.low[i], 0));
    y = PadAxis(y, i + 2, before, facts.Simplify(Max(end - y.dim(i + 2), 0)));
    y = SliceAxis(y, i + 2, slide.low[i] + before, end - slide.low[i]);
  }
  return y;
}

}  // namespace weft::ir
