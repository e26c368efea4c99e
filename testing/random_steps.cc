#include "weft/testing/random_steps.h"

#include <numeric>

#include "weft/ir/composites.h"
#include "weft/tensor/random.h"

namespace weft {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;

Value Weights(Dice& dice, ir::Builder& builder, const Dims& dims, double scale) {
  return builder.Constant(*RandomTensor(DType::kF32, dims, dice.Below(1 << 30), -scale, scale));
}

Value Regroup(Dice& dice, Value x, int64_t axis) {
  Shape shape = x.shape();
  if (x.rank() < 5 && Mod(shape[axis], 2) == 0) {
    const int64_t part = Mod(shape[axis], 4) == 0 ? 4 : 2;
    shape[axis] = FloorDiv(shape[axis], part);
    shape.insert(shape.begin() + axis + dice.Below(2), part);
  } else if (x.rank() > 2 && axis > 0) {
    shape[axis - 1] = shape[axis - 1] * shape[axis];
    shape.erase(shape.begin() + axis);
  }
  return Reshape(x, shape);
}

Value PadSome(Dice& dice, Value x, int64_t axis) {
  Shape low(x.rank(), 0);
  Shape high(x.rank(), 0);
  low[axis] = dice.OneOf({0, 1, 8});
  high[axis] = dice.OneOf({0, 3, 8});
  return Pad(x, x.builder().Scalar(x.dtype(), 1), low, high);
}

Value Multiply(Dice& dice, Value x, Value like) {
  const std::optional<int64_t> depth = x.dim(-1).AsConstant();
  if (depth && dice.Below(3) > 0)
    return MatMul(x, Weights(dice, x.builder(), {*depth, dice.OneOf({1, 5, 16, 24, 35})}, 0.3));
  const Value other = SwapAxes(like, -1, -2);
  return Unary(Op::kTanh, (dice.Flip() ? MatMul(x, other) : MatMul(other, x)) * 0.1);
}

Value SlideOver(Dice& dice, Value x) {
  const int64_t channels = x.dim(1).AsConstant().value_or(0);
  if (x.rank() < 3 || channels == 0 || channels > 64) return -x;
  ir::Slide slide;
  Dims window;
  for (int i = 2; i < x.rank(); ++i) {
    window.push_back(1 + dice.Below(3));
    slide.strides.push_back(1 + dice.Below(2));
    slide.dilations.push_back(window.back() == 3 ? 1 + dice.Below(2) : 1);
    // The middle or the first tap is always inside, so that no maximum is of nothing.
    slide.low.emplace_back(window.back() == 3 ? slide.dilations.back() : 0);
    slide.high.emplace_back(window.back() == 3 ? slide.dilations.back() : window.back() - 1);
  }
  const int64_t kind = dice.Below(6);
  if (kind == 0) return Pool(dice.Flip() ? Op::kWindowMax : Op::kWindowSum, x, window, slide);
  const int64_t groups = std::gcd(channels, dice.OneOf({1, 1, 2, channels}));
  const int64_t filters =
      groups == channels && groups > 1 ? 1 + dice.Below(2) : dice.OneOf({1, 6, 16, 20});
  Dims dims = kind == 1 ? Dims{channels, filters} : Dims{groups * filters, channels / groups};
  dims.insert(dims.end(), window.begin(), window.end());
  return (kind == 1 ? ir::ConvTranspose : ir::Conv)(x, Weights(dice, x.builder(), dims, 0.2), slide,
                                                    groups);
}

// Wide enough for Winograd's rule.
Value ConvolveWidely(Dice& dice, Value x) {
  if (x.rank() != 4 || !x.dim(1).is_constant() || x.dim(1) == 0) return -x;
  const Value wide = Conv(x, Weights(dice, x.builder(), {32, x.dim(1).constant(), 1, 1}, 0.2),
                          {{1, 1}, {1, 1}, {0, 0}, {0, 0}}, 1);
  return Conv(wide, Weights(dice, x.builder(), {dice.OneOf({32, 34}), 32, 3, 3}, 0.06),
              {{1, 1}, {1, 1}, {1, 1}, {1, 1}}, 1);
}

// With `combine` other than 0, several updates have one place.
Value ScatterInto(Value x, Value updates, int64_t axis, int64_t combine) {
  const Value count = x.builder().Iota(x.dim(axis));
  const Value places = combine == 0 ? -1.0 - count : count / 2.0;
  Dims axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  axes[axis] = -1;
  return Scatter(x, axes, {AlongAxis(places, axis, x.rank())}, updates, combine);
}

Value Curve(Dice& dice, Value x, Value other) {
  const Value small = Unary(Op::kTanh, x);
  switch (dice.Below(6)) {
    case 0:
      return Unary(dice.OneOf<Op>({Op::kTanh, Op::kErf, Op::kAtan, Op::kAsinh, Op::kAbs}), x);
    case 1:
      return Unary(dice.OneOf<Op>({Op::kExp, Op::kSin, Op::kCos, Op::kSinh}), small * 2.0);
    case 2:
      return Unary(dice.OneOf<Op>({Op::kAsin, Op::kAtanh}), small * 0.7);
    case 3:
      return Unary(dice.OneOf<Op>({Op::kLog, Op::kSqrt}), Unary(Op::kAbs, x) + 1.0);
    case 4:
      return Elementwise(dice.OneOf<Op>({Op::kPow, Op::kDiv}), {small + 2.0, Sigmoid(other) + 0.5});
    default:
      return Cast(Unary(Op::kSin, Cast(small, DType::kF64)), DType::kF32);
  }
}

// The first few elements of the last axis, and their real parts after a transform.
Value Spectrum(Dice& dice, Value x) {
  const int64_t length = dice.OneOf({6, 16});
  const Expr samples = Min(x.dim(-1), length);
  const Value y = x.builder().Add(
      {.op = Op::kFourier,
       .operands = {Unsqueeze(SliceAxis(x, -1, 0, samples), -1).id()},
       .attrs = {{"length", {length}}, {"bins", {samples}}, {"inverse", {dice.Below(2)}}}});
  return Pick(y, -1, 0) * 0.25;
}

// Each element is a box and a score. Whole numbers make their overlaps exact.
Value KeptBoxes(Value x, Value other) {
  const Value scores = Reshape(Cast(x % 23.0, DType::kF32), {1, 1, Product(x.shape())});
  const Value low = Reshape(Cast(other % 5.0, DType::kF32), {1, scores.dim(2), 1});
  const Value boxes = ir::Concat({low, low, low + 4.0, low + 4.0}, 2);
  const Value kept = x.builder().Add(
      {.op = Op::kSuppress,
       .operands = {boxes.id(), scores.id(), x.builder().Scalar(DType::kF32, 0.3).id()},
       .attrs = {{"count", {scores.dim(2)}}}});
  return Reshape(kept, x.shape());
}

// Quarters of small integers, which even halves hold.
Value ThroughFloats(Dice& dice, Value x, Value other) {
  const auto dtype = dice.OneOf<DType>({DType::kF16, DType::kF32, DType::kF32, DType::kF64});
  const Value a = Cast(x % 23.0, dtype) * 0.25;
  const Value b = Cast(other % 5.0, dtype) + 0.5;
  switch (dice.Below(4)) {
    case 0:
      return Cast(Unary(dice.OneOf<Op>({Op::kFloor, Op::kCeil, Op::kRound}), a), x.dtype());
    case 1:
      return Cast(a % b * 100.0, x.dtype());
    case 2:
      return Select(Elementwise(dice.OneOf<Op>({Op::kEq, Op::kLt, Op::kLe}), {a, b}), x, other);
    default:
      return dtype == DType::kF16 ? KeptBoxes(x, other) : Sort(a, -1, x.dim(-1), dice.Flip());
  }
}

Value Bitcast(Value x) {
  const int other_sign = static_cast<int>(x.dtype()) + (KindOf(x.dtype()) == 'i' ? 1 : -1);
  return x.builder().Add(
      {.op = Op::kBitcast, .operands = {x.id()}, .type = {static_cast<DType>(other_sign)}});
}

}  // namespace

Value RandomView(Dice& dice, Value x, Value other) {
  const int64_t axis = dice.Below(x.rank());
  switch (dice.Below(9)) {
    case 0:
    case 1:
      return SwapAxes(x, axis, dice.Below(x.rank()));
    case 2:
    case 3:
      return Regroup(dice, x, axis);
    case 4:
      return dice.Flip() ? Reverse(x, axis) : SliceAxis(x, axis, 0, CeilDiv(x.dim(axis), 2), 2);
    case 5:
      return ir::Concat({x, other}, axis);
    case 6:
      return PadSome(dice, x, axis);
    case 7:
      return Take(x, x.builder().Iota(x.dim(axis)) * 7.0 / 9.0 - x.builder().Dim(x.dim(axis)),
                  axis);
    default:
      return ScatterInto(x, other, axis, 0);
  }
}

Value RandomSmoothStep(Dice& dice, Value x, Value other) {
  const Dims axes = dice.Axes(x);
  switch (dice.Below(18)) {
    case 0:
    case 1:
      return Curve(dice, x, other);
    case 2:
      return Select(Less(x, 0.0), x * 0.25, x);
    case 3:
    case 4:
      return dice.Flip() ? x + other : x - other * 0.5;
    case 5:
      return Maximum(x, Reduce(Op::kReduceMin, other, axes) * -0.5);
    case 6:
      return dice.Flip() ? Mean(x, axes) : Reduce(Op::kReduceMax, x, axes);
    case 7:
      return Softmax(x, axes);
    case 8:
      return axes.size() > 1 && axes[0] > axes[1] ? Spectrum(dice, x) : Standardize(x, axes, 0.5);
    case 9:
      return Sigmoid(Accumulate(Op::kCumSum, x * 0.25, axes[0]));
    case 10:
      return dice.Flip() ? Accumulate(Op::kCumProd, Sigmoid(x), axes[0])
                         : Reduce(Op::kReduceProd, Sigmoid(x), axes);
    case 11:
      return ScatterInto(x, Unary(Op::kTanh, other), axes[0], 1 + dice.Below(4));
    case 12:
      return MatMul(Softmax(MatMul(x, SwapAxes(Sigmoid(other), -1, -2)) * 0.1, {-1}), other);
    case 13:
    case 14:
      return Multiply(dice, x, other);
    default:
      return dice.Below(8) == 0 ? ConvolveWidely(dice, x) : SlideOver(dice, x);
  }
}

Value RandomExactStep(Dice& dice, Value x, Value other) {
  const Dims axes = dice.Axes(x);
  switch (dice.Below(12)) {
    case 0:
      return Elementwise(dice.OneOf<Op>({Op::kDiv, Op::kRem}),
                         {x * dice.OneOf<double>({1, 101}),
                          Elementwise(Op::kOr, {Reverse(other, axes[0]), other * 0.0 + 1.0})});
    case 1:
    case 2:
      return Elementwise(dice.OneOf<Op>({Op::kAdd, Op::kSub, Op::kMul, Op::kPow, Op::kMax, Op::kMin,
                                         Op::kAnd, Op::kOr, Op::kXor}),
                         {x * dice.OneOf<double>({1, 1, 101}), Reverse(other, axes[0])});
    case 3:
      return Unary(dice.OneOf<Op>({Op::kNeg, Op::kAbs}), x - 2.0);
    case 4:
      return dice.Flip() ? Bitcast(x) : Cast(x, static_cast<DType>(1 + dice.Below(8)));
    case 5:
      return Cast(Not(Less(x, Reverse(other, axes[0]))) ^ Cast(other, DType::kBool), x.dtype());
    case 6:
      return Reduce(
          dice.OneOf<Op>({Op::kReduceSum, Op::kReduceProd, Op::kReduceMax, Op::kReduceMin}), x,
          axes);
    case 7:
      return Accumulate(dice.OneOf<Op>({Op::kCumSum, Op::kCumProd}), x, axes[0]);
    case 8:
      return TakeAlong(other,
                       Sort(x, axes[0], CeilDiv(x.dim(axes[0]), 1 + dice.Below(2)), dice.Flip()),
                       axes[0]);
    case 9:
      return dice.Flip() ? ScatterInto(x, other, axes[0], 1 + dice.Below(4))
                         : MatMul(x, SwapAxes(other, -1, -2));
    default:
      return ThroughFloats(dice, x, other);
  }
}

}  // namespace weft
