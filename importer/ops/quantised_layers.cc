// ONNX Runtime's layers on quantised tensors. Each is the float op, between a dequantisation of its
// inputs and a quantisation of its result.
#include "weft/importer/ops/quantisation.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Value Real(const Call& call, int i, int scale, int zero) {
  return Centred(call, i, zero, DType::kF32, -1) * Spread(call[scale], call[i], -1);
}

// Its scale and its zero point are the next two inputs.
Value Real(const Call& call, int i) { return Real(call, i, i + 1, i + 2); }

// Likewise, the zero point is the input after `scale`.
Value Result(const Call& call, Value y, int scale, DType dtype) {
  const Value zero =
      call.HasInput(scale + 1) ? Reshape(call[scale + 1], {}) : call.builder().Scalar(dtype, 0);
  return Quantised(y / Reshape(call[scale], {}), zero, dtype);
}

Value OfOne(Call& call, const std::string& op) {
  const bool channels_last = call.Int("channels_last", 0) != 0;
  const Value x = Real(call, 0);
  const Value y = call.As(op, {channels_last ? MoveAxis(x, -1, 1) : x}).first();
  return Result(call, channels_last ? MoveAxis(y, 1, -1) : y, 3, call[0].dtype());
}

Value OfTwo(Call& call, Op op) {
  return Result(call, ir::Elementwise(op, {Real(call, 0), Real(call, 3)}), 6, call[0].dtype());
}

Value QLinearSoftmax(Call& call) {
  const Value x = Real(call, 0);
  const int64_t axis = x.Axis(call.Int("axis", -1));
  const Dims axes = AxisRange(axis, call.Int("opset", 13) < 13 ? x.rank() : axis + 1);
  return Result(call, Softmax(x, axes), 3, call[0].dtype());
}

Value QLinearConcat(Call& call) {
  std::vector<Value> parts = {Real(call, 2)};
  for (int i = 5; i < call.input_count(); i += 3) parts.push_back(Real(call, i));
  return Result(call, ir::Concat(parts, call.Int("axis", 0)), 0, call[2].dtype());
}

Value QLinearWhere(Call& call) {
  const Value chosen = Real(call, 1);
  return Result(call, Select(call[0], chosen, Real(call, 4)), 7, call[1].dtype());
}

Results QAttention(Call& call) {
  return call.As("com.microsoft.Attention", {Real(call, 0, 3, 6), Real(call, 1, 4, 7),
                                             call.datum(2), call.datum(5), call.datum(8)});
}

Results QEmbedLayerNormalization(Call& call) {
  std::vector<Datum> inputs = {call.datum(0), call.datum(1)};
  for (int i = 2; i < 7; ++i)
    inputs.push_back(call.HasInput(i) ? Real(call, i, i + 6, i + 11) : Datum());
  inputs.push_back(call.datum(7));
  return call.As("com.microsoft.EmbedLayerNormalization", inputs);
}

Value NhwcMaxPool(Call& call) {
  return MoveAxis(call.As("MaxPool", {MoveAxis(call[0], -1, 1)}).first(), 1, -1);
}

}  // namespace

Lowerings QuantisedLayerLowerings() {
  Lowerings ops = {{"com.microsoft.NhwcMaxPool", NhwcMaxPool},
                   {"com.microsoft.QAttention", QAttention},
                   {"com.microsoft.QEmbedLayerNormalization", QEmbedLayerNormalization},
                   {"com.microsoft.QLinearAdd", [](Call& c) { return OfTwo(c, Op::kAdd); }},
                   {"com.microsoft.QLinearConcat", QLinearConcat},
                   {"com.microsoft.QLinearMul", [](Call& c) { return OfTwo(c, Op::kMul); }},
                   {"com.microsoft.QLinearSoftmax", QLinearSoftmax},
                   {"com.microsoft.QLinearWhere", QLinearWhere}};
  for (const std::string op : {"AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid"})
    ops["com.microsoft.QLinear" + op] = [op](Call& c) { return OfOne(c, op); };
  return ops;
}

}  // namespace weft::onnx
