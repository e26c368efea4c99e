// Quantised tensors and products.
#include <cmath>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

// A scale or zero point for all of `x`, for each position along `axis`, or for each block of them.
Value Spread(Value parameter, Value x, int64_t axis, int64_t block = 0) {
  if (Product(parameter.shape()) == 1) return Reshape(parameter, {});
  if (block <= 0)
    return parameter.rank() == 1 ? AlongAxis(parameter, x.Axis(axis), x.rank()) : parameter;
  axis = x.Axis(axis);
  if (!x.builder().ok() || parameter.rank() != x.rank())
    return x.builder().Fail(Invalid("blocks need scales of the tensor's rank"));
  Shape shape = parameter.shape();
  shape.insert(shape.begin() + axis + 1, block);
  const Value repeated = ReshapeAxes(BroadcastTo(Unsqueeze(parameter, axis + 1), shape), axis, 2,
                                     {shape[axis] * block});
  return SliceAxis(repeated, axis, 0, x.dim(axis));
}

// Input `i` less its zero point, if that is given.
Value Centred(const Call& call, int i, int zero, DType dtype, int64_t axis, int64_t block = 0) {
  const Value x = Cast(call[i], dtype);
  return call.HasInput(zero) ? x - Spread(Cast(call[zero], dtype), x, axis, block) : x;
}

// A cast saturates.
Value Quantised(Value scaled, Value zero, DType dtype) {
  return Cast(Unary(Op::kRound, scaled) + Cast(zero, scaled.dtype()), dtype);
}

Value QuantizeLinear(Call& call) {
  call.Ignore("saturate");  // Of 8-bit floats.
  const DType dtype =
      call.ElementType("output_dtype", call.HasInput(2) ? call[2].dtype() : DType::kU8);
  const DType real =
      call.ElementType("precision", IsFloat(call[1].dtype()) ? call[1].dtype() : DType::kF32);
  const auto spread = [&](int i) {
    return Spread(Cast(call[i], real), call[0], call.Int("axis", 1), call.Int("block_size", 0));
  };
  const Value x = Cast(call[0], real);
  const Value scaled = x / spread(1);
  return Quantised(scaled, call.HasInput(2) ? spread(2) : call.builder().Scalar(real, 0), dtype);
}

Value DequantizeLinear(Call& call) {
  const int64_t axis = call.Int("axis", 1);
  const int64_t block = call.Int("block_size", 0);
  const Value x = Centred(call, 0, 2, DType::kF32, axis, block);
  return Cast(x * Spread(Cast(call[1], DType::kF32), x, axis, block),
              call.ElementType("output_dtype", call[1].dtype()));
}

// The values, their scale and their zero point.
std::vector<Value> QuantiseByRange(Value x) {
  const auto extreme = [&](Op op) {
    // Row by row first, which spreads the work.
    const Value rows = x.rank() > 1 ? Flatten(Reduce(op, x, {-1})) : x;
    return Reshape(Reduce(op, rows, AxisRange(0, rows.rank())), {});
  };
  const Value low = Minimum(extreme(Op::kReduceMin), 0.0);
  const Value range = Maximum(extreme(Op::kReduceMax), 0.0) - low;
  const Value one = x.builder().Scalar(x.dtype(), 1);
  const Value step = range / 255.0;
  const Value scale = Select(Equal(range, 0.0), one, step);
  const Value zero = Cast(Unary(Op::kRound, -low / scale), DType::kU8);
  return {Quantised(x / scale, zero, DType::kU8), scale, zero};
}

Value IntegerProduct(const Call& call, int a, int a_zero, int b, int b_zero) {
  const Value left = Centred(call, a, a_zero, DType::kI32, -2);
  return MatMul(left, Centred(call, b, b_zero, DType::kI32, -1));
}

Value IntegerConvolution(Call& call, int x_zero, int w, int w_zero) {
  const Value x = Centred(call, 0, x_zero, DType::kI32, 1);
  return Convolve(call, x, Centred(call, w, w_zero, DType::kI32, 0));
}

// Inputs 1, 4 and 6 are the scales of the operands and the result, and 7 is its zero point.
Value Requantised(const Call& call, Value sums, int64_t left_axis, int64_t right_axis) {
  const auto scale = [&](int i, int64_t axis) {
    return Spread(Cast(call[i], DType::kF32), sums, axis);
  };
  const Value left = scale(1, left_axis);
  const Value both = left * scale(4, right_axis);
  return Quantised(sums * (both / scale(6, 0)), Reshape(call[7], {}), call[7].dtype());
}

Value QLinearConv(Call& call) {
  Value sums = Cast(IntegerConvolution(call, 2, 3, 5), DType::kF32);
  if (call.HasInput(8)) sums = sums + AlongAxis(Cast(call[8], DType::kF32), 1, sums.rank());
  return Requantised(call, sums, 0, 1);
}

Value WithBias(const Call& call, Value y, int i) { return call.HasInput(i) ? y + call[i] : y; }

Value DynamicQuantizeMatMul(Call& call) {
  const std::vector<Value> a = QuantiseByRange(call[0]);
  const Value whole = Cast(a[0], DType::kI32);
  const Value left = whole - Cast(a[2], DType::kI32);
  const Value sums = Cast(MatMul(left, Centred(call, 1, 3, DType::kI32, -1)), DType::kF32);
  return WithBias(call, sums * (a[1] * call[2]), 4);
}

Value MatMulIntegerToFloat(Call& call) {
  const Value sums = Cast(Cast(IntegerProduct(call, 0, 4, 1, 5), DType::kF32), call[2].dtype());
  return WithBias(call, sums * (call[2] * call[3]), 6);
}

// The fields of `bits` in rows of bytes, the lowest first, as floats.
Value Unpack(Value bytes, int64_t bits) {
  const Value whole = Cast(bytes, DType::kI32);
  if (bits == 8) return Cast(whole, DType::kF32);
  ir::Builder& builder = bytes.builder();
  const Value each = Unsqueeze(whole, 2);
  const Value position = builder.Iota(8 / bits);
  const auto levels = static_cast<double>(1 << bits);
  Value field = each;
  for (int64_t i = 1; i < 8 / bits; ++i) {
    const Value shifted = each / std::pow(levels, i);
    field = Select(Equal(position, static_cast<double>(i)), shifted, field);
  }
  return Cast(ReshapeAxes(field & (levels - 1), 1, 2, {bytes.dim(1) * (8 / bits)}), DType::kF32);
}

Value MatMulNBits(Call& call) {
  const int64_t depth = call.Int("K", 0);
  const int64_t columns = call.Int("N", 0);
  const int64_t bits = call.Int("bits", 4);
  const int64_t block = call.Int("block_size", 0);
  call.Ignore("accuracy_level");  // The least that it may have; the products are in float.
  if (depth < 1 || columns < 1 || block < 1)
    return call.Fail("K, N and block_size must be positive");
  if ((bits != 2 && bits != 4 && bits != 8) || call.HasInput(4))
    return call.Refuse("only 2, 4 and 8 bits, without g_idx, are supported");
  const auto rows = [&](int i) {
    return Reshape(call[i], {columns, FloorDiv(Product(call[i].shape()), columns)});
  };
  Value weights = SliceAxis(Unpack(rows(1), bits), 1, 0, depth);
  if (call.HasInput(3)) {
    const Value zeros =
        IsFloat(call[3].dtype()) ? Cast(rows(3), DType::kF32) : Unpack(rows(3), bits);
    weights = weights - Spread(zeros, weights, 1, block);
  } else {
    weights = weights - static_cast<double>(1 << (bits - 1));
  }
  weights = weights * Spread(Cast(rows(2), DType::kF32), weights, 1, block);
  return WithBias(call, MatMul(call[0], SwapAxes(Cast(weights, call[0].dtype()), 0, 1)), 5);
}

}  // namespace

Lowerings QuantisationLowerings() {
  return {{"ConvInteger", [](Call& c) { return IntegerConvolution(c, 2, 1, 3); }},
          {"DequantizeLinear", DequantizeLinear},
          {"DynamicQuantizeLinear", [](Call& c) { return QuantiseByRange(c[0]); }},
          {"MatMulInteger", [](Call& c) { return IntegerProduct(c, 0, 2, 1, 3); }},
          {"QLinearConv", QLinearConv},
          {"QLinearMatMul",
           [](Call& c) {
             return Requantised(c, Cast(IntegerProduct(c, 0, 2, 3, 5), DType::kF32), -2, -1);
           }},
          {"QuantizeLinear", QuantizeLinear},
          {"com.microsoft.DynamicQuantizeMatMul", DynamicQuantizeMatMul},
          {"com.microsoft.MatMulIntegerToFloat", MatMulIntegerToFloat},
          {"com.microsoft.MatMulNBits", MatMulNBits}};
}

}  // namespace weft::onnx
