#include "weft/ir/composites.h"

#include <cmath>
#include <numbers>

#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

Value Shifted(Value x, const Dims& axes) { return x - Reduce(Op::kReduceMax, x, axes); }

// Truncated, and free of overflow.
Value WholeMean(Value x, const Dims& axes, Value count) {
  if (SizeOf(x.dtype()) < 8)
    return Cast(Reduce(Op::kReduceSum, Cast(x, DType::kI64), axes) / count, x.dtype());
  count = Cast(count, x.dtype());
  const Value rests = Reduce(Op::kReduceSum, x % count, axes);
  const Value mean = Reduce(Op::kReduceSum, x / count, axes) + rests / count;
  const auto opposed = [](Value a, Value b) {
    return Cast(Less(0.0, a) & Less(b, 0.0), a.dtype());
  };
  return mean - opposed(mean, rests % count) + opposed(rests % count, mean);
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
  if (IsInteger(x.dtype())) return WholeMean(x, axes, x.builder().Dim(Max(count, 1)));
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

}  // namespace weft::ir
