// Resize and Upsample, as gathers along one axis after another.
#include <cmath>
#include <utility>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

struct Method {
  std::string mode;
  std::string coordinates;
  std::string rounding;
  double cubic_a;
  bool exclude_outside;
};

struct Target {
  int64_t axis;
  Expr size;
  std::optional<double> scale;  // If the model gave one.
};

// floor(dim * scale), for the simplest fraction that rounds to the float `scale`: 0.7f means 7/10.
Expr Scaled(const Expr& dim, double scale) {
  if (std::isnan(scale) || scale < 0x1p-24 || scale > 0x1p24) return Expr::Invalid();
  std::pair<int64_t, int64_t> previous = {0, 1};
  std::pair<int64_t, int64_t> fraction = {1, 0};
  for (double rest = scale;; rest = 1 / (rest - std::floor(rest))) {
    const auto whole = static_cast<int64_t>(rest);
    previous = std::exchange(fraction, {whole * fraction.first + previous.first,
                                        whole * fraction.second + previous.second});
    const double value = static_cast<double>(fraction.first) / static_cast<double>(fraction.second);
    if (static_cast<float>(value) == static_cast<float>(scale)) break;
  }
  return FloorDiv(dim * fraction.first, fraction.second);
}

// Where each output position lies in the input. This is float arithmetic, in the order that the
// specification writes it, because its rounding decides which neighbour is the nearest.
Value SourcePositions(Call& call, const Method& method, const Expr& dim, const Target& target) {
  ir::Builder& builder = call.builder();
  const auto real = [&](const Expr& e) { return Cast(builder.Dim(e), DType::kF32); };
  const Value at = Cast(builder.Iota(target.size), DType::kF32);
  const Value scale =
      target.scale ? builder.Scalar(DType::kF32, *target.scale) : real(target.size) / real(dim);
  const std::string& name = method.coordinates;
  if (name == "asymmetric") return at / scale;
  if (name == "align_corners") {
    const Value stretched = at * real(dim - 1);
    return stretched / real(Max(target.size - 1, 1));
  }
  const Value centre = (at + 0.5) / scale;
  if (name == "tf_half_pixel_for_nn") return centre;
  if (name == "half_pixel") return centre - 0.5;
  if (name == "pytorch_half_pixel")
    return Select(Less(1.0, builder.Dim(target.size)), centre - 0.5, at);
  if (name == "half_pixel_symmetric")
    return (real(dim) - real(target.size) / scale) * 0.5 + centre - 0.5;
  return call.Refuse("coordinate_transformation_mode ", name, " is not supported");
}

Value Nearest(Call& call, const std::string& rounding, Value position) {
  if (rounding == "floor") return Unary(Op::kFloor, position);
  if (rounding == "ceil") return Unary(Op::kCeil, position);
  if (rounding == "round_prefer_floor") return Unary(Op::kCeil, position - 0.5);
  if (rounding == "round_prefer_ceil") return Unary(Op::kFloor, position + 0.5);
  return call.Fail("unknown nearest_mode ", rounding);
}

Value ResizeAxis(Call& call, const Method& method, Value x, const Target& target) {
  ir::Builder& builder = call.builder();
  const Expr dim = x.dim(target.axis);
  const Value position = SourcePositions(call, method, dim, target);
  const Value last = Cast(builder.Dim(dim - 1), DType::kF32);
  const auto clamp = [&](Value at) { return Minimum(Maximum(at, 0.0), last); };
  const auto sample = [&](Value at) { return Take(x, Cast(clamp(at), DType::kI32), target.axis); };
  const auto spread = [&](Value v) { return Cast(AlongAxis(v, target.axis, x.rank()), x.dtype()); };
  if (method.mode == "nearest") return sample(Nearest(call, method.rounding, position));
  if (!IsFloat(x.dtype())) return call.Refuse("only floats can be interpolated");

  const Value left = Unary(Op::kFloor, position);
  const Value t = position - left;
  if (method.mode == "linear" || method.mode == "bilinear") {
    const Value near = sample(left) * spread(1.0 - t);
    return near + sample(left + 1.0) * spread(t);
  }
  if (method.mode != "cubic") return call.Fail("unknown mode ", method.mode);
  const double a = method.cubic_a;
  Value sum = builder.Scalar(x.dtype(), 0);
  Value total = builder.Scalar(DType::kF32, 0);
  for (const double tap : {-1, 0, 1, 2}) {
    const Value d = tap <= 0 ? t - tap : tap - t;
    Value weight = tap == 0 || tap == 1 ? (d * (a + 2) - (a + 3)) * d * d + 1.0
                                        : ((d * a - 5 * a) * d + 8 * a) * d - 4 * a;
    const Value at = left + tap;
    if (method.exclude_outside) weight = weight * Cast(Equal(at, clamp(at)), DType::kF32);
    sum = sum + sample(at) * spread(weight);
    total = total + weight;
  }
  return method.exclude_outside ? sum / spread(total) : sum;
}

std::vector<Target> Targets(Call& call) {
  const Value x = call[0];
  const Dims axes = call.IntList("axes", AxisRange(0, x.rank()));
  const int scales_input = call.opset() < 11 ? 1 : 2;
  const bool sized = call.HasInput(3) && call[3].shape() != Shape{0};
  const Shape sizes = sized ? call.Sizes(3) : Shape();
  std::vector<double> scales;
  if (!sized) scales = call.Has("scales") ? call.FloatList("scales") : call.Doubles(scales_input);
  if (sizes.size() + scales.size() != axes.size())
    call.Fail("there is not one scale or size for each axis");
  std::vector<Target> targets;
  for (size_t i = 0; i < axes.size() && call.ok(); ++i) {
    const int64_t axis = x.Axis(axes[i]);
    if (sized ? call.facts().Proves(Eq(sizes[i], x.dim(axis))) : scales[i] == 1) continue;
    targets.push_back(sized ? Target{axis, sizes[i]}
                            : Target{axis, Scaled(x.dim(axis), scales[i]), scales[i]});
    if (!targets.back().size.valid())
      call.Fail("a scale is not a positive number of a usable size");
  }
  return targets;
}

Value Resize(Call& call) {
  const bool old = call.opset() < 11;
  call.Ignore("extrapolation_value");  // Only for tf_crop_and_resize, which is refused.
  if (call.Int("antialias", 0) != 0 ||
      call.String("keep_aspect_ratio_policy", "stretch") != "stretch") {
    return call.Refuse("antialias and keep_aspect_ratio_policy are not supported");
  }
  Method method = {call.String("mode", "nearest"),
                   call.String("coordinate_transformation_mode", old ? "asymmetric" : "half_pixel"),
                   call.String("nearest_mode", "round_prefer_floor"),
                   call.Float("cubic_coeff_a", -0.75), call.Int("exclude_outside", 0) != 0};
  if (method.coordinates == "tf_crop_and_resize")
    return call.Refuse("tf_crop_and_resize is not supported");
  Value x = call[0];
  for (const Target& target : Targets(call)) {
    if (old) method.rounding = target.scale.value_or(1) < 1 ? "ceil" : "floor";
    x = ResizeAxis(call, method, x, target);
  }
  return x;
}

}  // namespace

Lowerings ResizeLowerings() { return {{"Resize", Resize}, {"Upsample", Resize}}; }

}  // namespace weft::onnx
