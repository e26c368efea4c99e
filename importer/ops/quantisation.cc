// Quantised tensors and products.
#include "weft/importer/ops/quantisation.h"

#include "weft/ir/fold.h"

namespace weft::onnx {

Value Spread(Value parameter, Value x, int64_t axis, int64_t block) {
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

Value Centred(const Call& call, int i, int zero, DType dtype, int64_t axis, int64_t block) {
  const Value x = Cast(call[i], dtype);
  return call.HasInput(zero) ? x - Spread(Cast(call[zero], dtype), x, axis, block) : x;
}

Value Quantised(Value scaled, Value zero, DType dtype) {
  return Cast(Unary(Op::kRound, scaled) + Cast(zero, scaled.dtype()), dtype);
}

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

Value ThroughBytes(Value x) {
  const std::vector<Value> parts = QuantiseByRange(x);
  const Value whole = Cast(parts[0], x.dtype());
  return (whole - Cast(parts[2], x.dtype())) * parts[1];
}

namespace {

Datum QuantizeLinear(Call& call) {
  const bool saturate = call.Int("saturate", 1) != 0;
  const NarrowType* narrow =
      call.HasInput(2) ? call.datum(2).narrow : FindNarrowType(call.Int("output_dtype", 0));
  const DType dtype =
      call.ElementType("output_dtype", call.HasInput(2) ? call[2].dtype() : DType::kU8);
  const DType real =
      call.ElementType("precision", IsFloat(call[1].dtype()) ? call[1].dtype() : DType::kF32);
  const auto spread = [&](int i) {
    return Spread(Cast(call[i], real), call[0], call.Int("axis", 1), call.Int("block_size", 0));
  };
  const Value x = Cast(call[0], real);
  const Value scaled = x / spread(1);
  const Value zero = call.HasInput(2) ? spread(2) : call.builder().Scalar(real, 0);
  if (narrow == nullptr) return Quantised(scaled, zero, dtype);
  if (IsFloat(dtype)) return {RoundTo(*narrow, scaled + zero, saturate), narrow};
  return {RoundTo(*narrow, Quantised(scaled, zero, dtype), /*saturate=*/true), narrow};
}

Value DequantizeLinear(Call& call) {
  const int64_t axis = call.Int("axis", 1);
  const int64_t block = call.Int("block_size", 0);
  const DType dtype = call.ElementType("output_dtype", call[1].dtype());
  const Datum& data = call.datum(0);
  const Value scales = Cast(call[1], DType::kF32);
  if (!call.ok()) return scales;
  // Activations stay elementwise, which fuses with the kernel before.
  const ir::Node& node = call.builder().graph()[call[0].id()];
  if (!data.packed && (node.op != Op::kConst || !IsQuantised(node.type))) {
    const Value x = Centred(call, 0, 2, DType::kF32, axis, block);
    return Cast(x * Spread(scales, x, axis, block), dtype);
  }
  const auto ranked = [&](Value x) { return block > 0 ? x : Spread(x, call[0], axis); };
  const Value zeros = call.HasInput(2) ? call.Whole(2) : call.builder().Scalar(DType::kF32, 0);
  const Value ranked_scales = ranked(scales);
  return Cast(Dequantise(data.packed.value_or(call[0]), ranked_scales, ranked(zeros),
                         {data.packed ? data.narrow->bits : 8, call[0].dim(-1),
                          block > 0 ? axis : 0, std::max<int64_t>(block, 1)}),
              dtype);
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

// ONNX Runtime's form may have its channels last.
Value ContribQLinearConv(Call& call) {
  if (call.Int("channels_last", 0) == 0) return QLinearConv(call);
  std::vector<Datum> inputs = {MoveAxis(call[0], -1, 1)};
  for (int i = 1; i < call.input_count(); ++i) inputs.push_back(call.datum(i));
  return MoveAxis(call.As("QLinearConv", inputs).first(), 1, -1);
}

Value QGemm(Call& call) {
  const auto operand = [&](int i, const char* transposed, int64_t axis) {
    const bool swaps = call.Int(transposed, 0) != 0;
    const Value x = Centred(call, i, i + 2, DType::kI32, swaps ? 1 - axis : axis);
    return swaps ? SwapAxes(x, 0, 1) : x;
  };
  const Value a = operand(0, "transA", 0);
  Value sums = Cast(MatMul(a, operand(3, "transB", 1)), DType::kF32);
  if (call.HasInput(6)) sums = sums + Cast(call[6], DType::kF32);
  const Value scale = call[1] * call.Float("alpha", 1) * call[4];
  if (!call.HasInput(7)) return sums * scale;
  return Quantised(sums * (scale / call[7]), Reshape(call[8], {}), call[8].dtype());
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
          {"com.microsoft.DequantizeLinear", DequantizeLinear},
          {"com.microsoft.MatMulInteger16", [](Call& c) { return IntegerProduct(c, 0, 2, 1, 3); }},
          {"com.microsoft.QGemm", QGemm},
          {"com.microsoft.QLinearConv", ContribQLinearConv},
          {"com.microsoft.QuantizeLinear", QuantizeLinear}};
}

}  // namespace weft::onnx
