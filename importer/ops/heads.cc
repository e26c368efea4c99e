#include "weft/importer/ops/heads.h"

#include <cmath>

#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Value RepeatHeads(Value x, const Expr& heads) {
  if (x.dim(1) == heads) return x;
  const Shape spread = {x.dim(0), x.dim(1), FloorDiv(heads, x.dim(1)), x.dim(2), x.dim(3)};
  return Reshape(BroadcastTo(Unsqueeze(x, 2), spread), {x.dim(0), heads, x.dim(2), x.dim(3)});
}

}  // namespace

Value SplitHeads(Value x, int64_t heads) {
  if (x.rank() != 3 || heads < 1)
    return x.builder().Fail(Invalid("needs rank 3 and a positive number of heads"));
  return SwapAxes(Reshape(x, {x.dim(0), x.dim(1), heads, FloorDiv(x.dim(2), heads)}), 1, 2);
}

Value JoinHeads(Value x) {
  return Reshape(SwapAxes(x, 1, 2), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Value Rotate(Value x, Value cos, Value sin, bool interleaved) {
  const Expr half = cos.dim(-1);
  const Value turned = SliceAxis(x, -1, 0, 2 * half);
  if (!x.builder().ok()) return x;
  const int64_t side = interleaved ? -1 : -2;
  Shape shape = turned.shape();
  shape.back() = half;
  shape.insert(shape.end() + side + 1, 2);
  const Value pairs = Reshape(turned, shape);
  const Value signs = x.builder().Constant(
      HostTensor::OfDoubles(x.dtype(), {-1, 1}).Reshaped(interleaved ? Dims{2} : Dims{2, 1}));
  const Value along = pairs * Unsqueeze(cos, side);
  const Value result =
      Reshape(along + Reverse(pairs, side) * signs * Unsqueeze(sin, side), turned.shape());
  const Expr rest = x.dim(-1) - 2 * half;
  return rest == 0 ? result : ir::Concat({result, SliceAxis(x, -1, 2 * half, rest)}, -1);
}

Value RotateAt(Value x, Value positions, Value cos, Value sin, bool interleaved) {
  const Value cosines = Unsqueeze(Take(cos, positions, 0), 1);
  return Rotate(x, cosines, Unsqueeze(Take(sin, positions, 0), 1), interleaved);
}

std::optional<double> ContribScale(Call& call) {
  const double scale = call.Float("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

Attended Attend(Value query, Value key, Value value, const Scoring& scoring) {
  ir::Builder& builder = query.builder();
  if (query.rank() != 4 || key.rank() != 4 || value.rank() != 4)
    builder.Fail(Invalid("the query, key and value differ in rank"));
  const DType dtype = query.dtype();
  const Value scale = scoring.scale
                          ? builder.Scalar(dtype, *scoring.scale)
                          : 1.0 / Unary(Op::kSqrt, Cast(builder.Dim(query.dim(3)), dtype));
  const Expr keys = key.dim(2);
  // With room for the sink. A mask that all keys share stays as it is.
  const auto longer = [&](Value x, int64_t axis) {
    return scoring.sink && x.rank() > 0 && x.dim(axis) == keys ? PadAxis(x, axis, 0, 1) : x;
  };
  key = longer(key, 2);
  value = longer(value, 2);
  const Value scores = MatMul(query, SwapAxes(RepeatHeads(key, query.dim(1)), 2, 3)) * scale;
  const Value capped =
      scoring.softcap > 0 ? Unary(Op::kTanh, scores / scoring.softcap) * scoring.softcap : scores;
  Value logits = capped;
  for (const Value bias : scoring.biases)
    logits = logits + BroadcastTo(longer(Cast(bias, dtype), -1), scores.shape());
  for (const Value allowed : scoring.allowed)
    logits = Select(BroadcastTo(longer(allowed, -1), scores.shape()), logits,
                    builder.Scalar(dtype, -INFINITY));
  if (scoring.sink) {
    const Value is_key = Less(builder.Iota(keys + 1), builder.Dim(keys));
    logits = Select(is_key, logits, AlongAxis(Cast(*scoring.sink, dtype), 1, 4));
  }
  Value shares = Softmax(logits, {-1});
  if (!scoring.biases.empty() || !scoring.allowed.empty()) {
    const Value sees_nothing = Equal(Reduce(Op::kReduceMax, logits, {-1}), -INFINITY);
    shares = Select(sees_nothing, builder.Scalar(dtype, 0), shares);
  }
  return {scores, capped, logits, shares,
          MatMul(Cast(shares, value.dtype()), RepeatHeads(value, query.dim(1)))};
}

Value KeysAhead(Value query, Value key) {
  const Value keys = query.builder().Iota(key.dim(2));
  return keys - Unsqueeze(query.builder().Iota(query.dim(2)), 1);
}

}  // namespace weft::onnx
