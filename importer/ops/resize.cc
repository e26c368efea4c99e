// Resize and Upsample, as gathers: one for the nearest element, and else along each axis in turn.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"
#include "weft/ir/control.h"
#include "weft/ir/fold.h"

namespace weft::onnx {
namespace {

struct Method {
  std::string mode;
  std::string coordinates;
  std::string rounding;
  double cubic_a;
  bool exclude_outside;
  bool antialias;
};

struct Target {
  int64_t axis;
  Expr size;
  Value scale;
  std::optional<Value> region;  // Its start and end, for tf_crop_and_resize.
  bool is_stretched = false;    // The scale is the size over the dim.
};

// The numerator and the denominator of the simplest fraction that rounds to the float `scale`.
std::pair<int64_t, int64_t> SimplestFraction(double scale) {
  std::pair<int64_t, int64_t> previous = {0, 1};
  std::pair<int64_t, int64_t> fraction = {1, 0};
  for (double rest = scale;; rest = 1 / (rest - std::floor(rest))) {
    const auto whole = static_cast<int64_t>(rest);
    previous = std::exchange(fraction, {whole * fraction.first + previous.first,
                                        whole * fraction.second + previous.second});
    const double value = static_cast<double>(fraction.first) / static_cast<double>(fraction.second);
    if (static_cast<float>(value) == static_cast<float>(scale)) return fraction;
  }
}

// The product of `dim` and `scale` as a float, rounded down, which is ONNX Runtime's length: 10 *
// 0.7f gives 7, but 90 * 1.3f gives 116.
Expr Scaled(ir::Builder& builder, Expr dim, double scale) {
  if (std::isnan(scale) || scale < 0x1p-24 || scale > 0x1p23) return Expr::Invalid();
  // A short fraction gives the same, if the float is not so far below it that a product could be.
  const auto [above, below] = SimplestFraction(scale);
  const double excess = scale * static_cast<double>(below) / static_cast<double>(above) - 1;
  if ((excess == 0 && (above <= 64 || below == 1)) || (above <= 8 && excess >= -0x1p-25))
    return FloorDiv(dim * above, below);

  // With scale = digits / 2^shift, the float rounds up to a whole number if the exact product is
  // within half of its last place, which is the 25th bit from the top.
  int exponent = 0;
  const auto digits = static_cast<int64_t>(std::ldexp(std::frexp(scale, &exponent), 24));
  dim = Let(builder, {dim})[0];
  Expr half_place = 0;
  for (int bit = 0; bit < 31; ++bit) {
    const int64_t first_dim = ((int64_t{1} << (24 + bit)) - 1) / digits + 1;
    half_place =
        half_place + Min(FloorDiv(dim, first_dim), 1) * (int64_t{1} << std::max(bit - 1, 0));
  }
  return Let(builder, {FloorDiv(dim * digits + half_place, int64_t{1} << (24 - exponent))})[0];
}

// Where each output position lies in the input. This is float arithmetic, in the order that the
// specification writes it, because its rounding decides which neighbour is the nearest.
Value SourcePositions(Call& call, const Method& method, const Expr& dim, const Target& target) {
  ir::Builder& builder = call.builder();
  const auto real = [&](const Expr& e) { return Cast(builder.Dim(e), DType::kF32); };
  const Value at = Cast(builder.Iota(target.size), DType::kF32);
  const Value scale = target.scale;
  const std::string& name = method.coordinates;
  if (name == "asymmetric") return at / scale;
  if (name == "align_corners") {
    const Value stretched = at * real(dim - 1);
    return stretched / real(Max(target.size - 1, 1));
  }
  if (target.region) {
    const Value start = Pick(*target.region, 0, 0) * real(dim - 1);
    const Value length = Pick(*target.region, 0, 1) * real(dim - 1) - start;
    const Value spread = at * length / real(Max(target.size - 1, 1));
    return Select(Less(1.0, builder.Dim(target.size)), spread, length * 0.5) + start;
  }
  const Value centre = (at + 0.5) / scale;
  if (name == "tf_half_pixel_for_nn") return centre;
  if (name == "half_pixel") return centre - 0.5;
  if (name == "pytorch_half_pixel")
    return Select(Less(1.0, builder.Dim(target.size)), centre - 0.5, at);
  if (name == "half_pixel_symmetric")
    return real(dim) * 0.5 * (1.0 - real(target.size) / (scale * real(dim))) + centre - 0.5;
  return call.Refuse("coordinate_transformation_mode ", name, " is not supported");
}

Value Nearest(Call& call, const std::string& rounding, Value position, Value scale) {
  // Before opset 11 it depends on the scale.
  if (rounding == "outwards") {
    const Value up = Unary(Op::kCeil, position);
    const Value down = Unary(Op::kFloor, position);
    return Select(Less(scale, 1.0), up, down);
  }
  if (rounding == "floor") return Unary(Op::kFloor, position);
  if (rounding == "ceil") return Unary(Op::kCeil, position);
  if (rounding == "round_prefer_floor") return Unary(Op::kCeil, position - 0.5);
  if (rounding == "round_prefer_ceil") return Unary(Op::kFloor, position + 0.5);
  return call.Fail("unknown nearest_mode ", rounding);
}

Value Clamped(Value at, const Expr& dim) {
  return Minimum(Maximum(at, 0.0), Cast(at.builder().Dim(dim - 1), DType::kF32));
}

// The filter is stretched by as much as the axis shrinks.
Value Antialias(const Method& method, Value x, const Target& target, Value position) {
  ir::Builder& builder = x.builder();
  const Expr dim = x.dim(target.axis);
  const int radius = method.mode == "cubic" ? 2 : 1;
  const Expr reach = CeilDiv(radius * Max(dim, target.size), Max(target.size - 1, 1)) + 1;
  const Value taps = Cast(builder.Iota(2 * reach + 1) - builder.Dim(reach), DType::kF32);
  const Value centre = Unsqueeze(position, 1);
  const Value at = Unary(Op::kFloor, centre) + taps;
  const Value d = Unary(Op::kAbs, at - centre) * Minimum(target.scale, 1.0);
  Value weight = Maximum(1.0 - d, 0.0);
  if (radius == 2) {
    const Value far = CubicWeight(Minimum(d, 2.0), method.cubic_a, false);
    weight = Select(Less(1.0, d), far, CubicWeight(d, method.cubic_a, true));
  }
  const Value inside = Clamped(at, dim);
  if (method.exclude_outside) weight = weight * Cast(Equal(at, inside), DType::kF32);
  weight = ReshapeAxes(weight / Reduce(Op::kReduceSum, weight, {1}), 2, 0,
                       Shape(std::max<int64_t>(x.rank() - target.axis - 1, 0), 1));
  const Value samples = Take(x, Cast(inside, DType::kI32), target.axis);
  return ReshapeAxes(Reduce(Op::kReduceSum, samples * Cast(weight, x.dtype()), {target.axis + 1}),
                     target.axis + 1, 1, {});
}

// How often each element is repeated, if that is all that the method does; and else 0.
int64_t Repeats(Call& call, const Method& method, const Expr& dim, const Target& target) {
  const std::string& name = method.coordinates;
  const bool is_centred = name == "half_pixel" || name == "pytorch_half_pixel";
  const bool rounds_down =
      is_centred
          ? method.rounding == "round_prefer_floor" || method.rounding == "round_prefer_ceil"
          : name == "asymmetric" && (method.rounding == "floor" || method.rounding == "outwards");
  const auto scale = ir::ConstantValue(call.builder().graph(), target.scale.id(), 1);
  for (int64_t times = 2; times <= 8 && rounds_down; ++times) {
    if (target.size == dim * times &&
        (scale ? scale->GetDouble(0) == static_cast<double>(times) : target.is_stretched))
      return times;
  }
  return 0;
}

Value NearestIndices(Call& call, const Method& method, const Expr& dim, const Target& target,
                     Value position) {
  // A kernel knows these indices, and loads whole vectors.
  if (const int64_t times = Repeats(call, method, dim, target); times > 0)
    return call.builder().Iota(target.size) / static_cast<double>(times);
  return Cast(Clamped(Nearest(call, method.rounding, position, target.scale), dim), DType::kI32);
}

// One gather, with `indices` for some axes.
Value TakeAll(Value x, const std::map<int64_t, Value>& indices) {
  Dims axes = AxisRange(0, x.rank());
  Shape shape = x.shape();
  std::vector<Value> operands;
  for (const auto& [axis, index] : indices) {
    axes[axis] = -1;
    shape[axis] = index.dim(0);
    operands.push_back(AlongAxis(index, axis, x.rank()));
  }
  return Gather(x, axes, operands, shape);
}

Value ResizeAxis(Call& call, const Method& method, Value x, const Target& target, Value position) {
  ir::Builder& builder = call.builder();
  const Expr dim = x.dim(target.axis);
  const auto clamp = [&](Value at) { return Clamped(at, dim); };
  const auto sample = [&](Value at) { return Take(x, Cast(clamp(at), DType::kI32), target.axis); };
  const auto spread = [&](Value v) { return Cast(AlongAxis(v, target.axis, x.rank()), x.dtype()); };
  if (method.antialias && (method.mode == "linear" || method.mode == "cubic"))
    return Antialias(method, x, target, position);

  const Value left = Unary(Op::kFloor, position);
  const Value t = position - left;
  if (method.mode == "linear" || method.mode == "bilinear") {
    const Value near = sample(left) * spread(1.0 - t);
    return near + sample(left + 1.0) * spread(t);
  }
  if (method.mode != "cubic") return call.Fail("unknown mode ", method.mode);
  Value sum = builder.Scalar(x.dtype(), 0);
  Value total = builder.Scalar(DType::kF32, 0);
  for (const double tap : {-1, 0, 1, 2}) {
    const Value d = tap <= 0 ? t - tap : tap - t;
    Value weight = CubicWeight(d, method.cubic_a, tap == 0 || tap == 1);
    const Value at = left + tap;
    if (method.exclude_outside) weight = weight * Cast(Equal(at, clamp(at)), DType::kF32);
    sum = sum + sample(at) * spread(weight);
    total = total + weight;
  }
  return method.exclude_outside ? sum / spread(total) : sum;
}

Value Real(ir::Builder& builder, const Expr& e) { return Cast(builder.Dim(e), DType::kF32); }

std::vector<Target> BySizes(Call& call, const Dims& axes) {
  ir::Builder& builder = call.builder();
  const Shape sizes = call.Sizes(3);
  if (sizes.size() != axes.size()) call.Fail("there is not one size for each axis");
  std::vector<Target> targets;
  for (size_t i = 0; i < axes.size() && call.ok(); ++i) {
    const Value size = Real(builder, sizes[i]);
    const Expr dim = call[0].dim(axes[i]);
    targets.push_back({axes[i], sizes[i],
                       call.facts().Proves(Eq(sizes[i], dim)) ? builder.Scalar(DType::kF32, 1)
                                                              : size / Real(builder, dim),
                       std::nullopt, true});
  }
  const std::string policy = call.String("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch" || targets.empty()) return targets;
  if (policy != "not_larger" && policy != "not_smaller")
    call.Fail("unknown keep_aspect_ratio_policy ", policy);
  Value scale = targets[0].scale;
  for (const Target& target : targets)
    scale = policy == "not_larger" ? Minimum(scale, target.scale) : Maximum(scale, target.scale);
  Shape dims;
  for (const int64_t axis : axes) dims.push_back(call[0].dim(axis));
  const Shape kept =
      ReadValues(Cast(Cast(builder.DimList(dims), DType::kF32) * scale + 0.5, DType::kI64));
  for (size_t i = 0; i < kept.size(); ++i) targets[i] = {axes[i], kept[i], scale};
  return targets;
}

std::vector<Target> ByScales(Call& call, const Dims& axes, const Method& method) {
  ir::Builder& builder = call.builder();
  const Value scales =
      call.Has("scales")
          ? builder.Constant(HostTensor::OfDoubles(DType::kF32, call.FloatList("scales")))
          : call[call.opset() < 11 ? 1 : 2];
  builder.Require(Eq(Product(scales.shape()), std::ssize(axes)),
                  "there is not one scale for each axis");
  if (!call.ok()) return {};
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(call[0].dim(axis));
  if (const auto known = ir::ConstantValue(builder.graph(), scales.id(), ir::kMaxRank)) {
    for (size_t i = 0; i < axes.size(); ++i)
      sizes[i] = Scaled(builder, sizes[i], known->GetDouble(static_cast<int64_t>(i)));
    if (!std::ranges::all_of(sizes, &Expr::valid))
      call.Fail("a scale is not a positive number of a usable size");
  } else {
    const Value lengths = Cast(builder.DimList(sizes), DType::kF32) * scales;
    sizes = ReadValues(Cast(lengths, DType::kI64));
    // ONNX aligns to the fractional length, and PyTorch, whose scales are constants, to the whole.
    for (const Expr& whole : method.coordinates == "align_corners"
                                 ? ReadValues(Equal(lengths, Unary(Op::kFloor, lengths)))
                                 : Shape())
      builder.Require(
          Ne(whole, 0),
          "align_corners is not supported for a run-time scale that gives a fractional length");
  }
  std::vector<Target> targets;
  for (size_t i = 0; i < axes.size() && call.ok(); ++i)
    targets.push_back({axes[i], sizes[i], Pick(scales, 0, static_cast<int64_t>(i))});
  return targets;
}

Value Resize(Call& call) {
  ir::Builder& builder = call.builder();
  const bool old = call.opset() < 11;
  const Method method = {
      call.String("mode", "nearest"),
      call.String("coordinate_transformation_mode", old ? "asymmetric" : "half_pixel"),
      call.String("nearest_mode", old ? "outwards" : "round_prefer_floor"),
      call.Float("cubic_coeff_a", -0.75),
      call.Int("exclude_outside", 0) != 0,
      call.Int("antialias", 0) != 0};
  const bool crops = method.coordinates == "tf_crop_and_resize";
  const DType dtype = call[0].dtype();
  const bool widens = IsInteger(dtype) && method.mode != "nearest";
  Value x = widens ? Cast(call[0], DType::kF32) : call[0];
  Dims axes = call.IntList("axes", AxisRange(0, x.rank()));
  for (int64_t& axis : axes) axis = x.Axis(axis);
  call.Ignore("keep_aspect_ratio_policy");  // Of sizes alone.
  const bool sized = call.HasInput(3) && call[3].shape() != Shape{0};
  std::vector<Target> targets = sized ? BySizes(call, axes) : ByScales(call, axes, method);
  Value inside = builder.Scalar(DType::kBool, 1);
  for (int64_t i = 0; i < std::ssize(targets) && crops; ++i)
    targets[i].region = SliceAxis(Cast(call[1], DType::kF32), 0, i, 2, std::ssize(targets));
  // The last axis is gathered element by element, so it goes first if that has fewer to take. An
  // integer result keeps ONNX Runtime's order, whose rounding decides it.
  const auto shrinks = [&](const Target& target) {
    return target.size != x.dim(target.axis) &&
           call.facts().Proves(Le(target.size, x.dim(target.axis)));
  };
  if (!widens && std::ranges::none_of(targets, shrinks)) std::ranges::reverse(targets);
  std::map<int64_t, Value> nearest;
  for (const Target& target : targets) {
    if (!call.ok()) return x;
    const auto scale = ir::ConstantValue(builder.graph(), target.scale.id(), 1);
    if (!crops && scale && scale->GetDouble(0) == 1) continue;
    const Expr dim = x.dim(target.axis);
    const Value position = SourcePositions(call, method, dim, target);
    if (crops) {
      inside = inside & AlongAxis(LessEqual(0.0, position), target.axis, x.rank());
      inside =
          inside & AlongAxis(LessEqual(position, Real(builder, dim - 1)), target.axis, x.rank());
    }
    if (method.mode == "nearest") {
      nearest.emplace(target.axis, NearestIndices(call, method, dim, target, position));
    } else {
      x = ResizeAxis(call, method, x, target, position);
    }
  }
  if (!nearest.empty() && call.ok()) x = TakeAll(x, nearest);
  // ONNX Runtime cuts a linear result's fraction off, and rounds the others.
  if (widens)
    x = Cast(method.antialias || method.mode == "cubic" ? Unary(Op::kRound, x) : x, dtype);
  const double outside = call.Float("extrapolation_value", 0);
  return crops ? Select(inside, x, Cast(builder.Scalar(DType::kF32, outside), x.dtype())) : x;
}

}  // namespace

Lowerings ResizeLowerings() { return {{"Resize", Resize}, {"Upsample", Resize}}; }

}  // namespace weft::onnx
