// Mixtures of experts. Each token's sums run over the rows of its own experts, which a gather
// reads where they lie, so the other experts cost nothing.
#include <cmath>

#include "weft/importer/ops/block_quantisation.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

struct Layer {
  Value weights;  // [experts, outputs, inputs]
  std::optional<Value> bias;
};

// From [tokens, k or 1, inputs] to [tokens, k, outputs].
Value Apply(const Layer& layer, Value x, Value chosen) {
  const Value rows = Cast(Take(layer.weights, chosen, 0), DType::kF32);
  const Value y = ReshapeAxes(Reduce(Op::kReduceSum, rows * Unsqueeze(x, 2), {3}), 3, 1, {});
  return layer.bias ? y + Cast(Take(*layer.bias, chosen, 0), DType::kF32) : y;
}

Value Activate(Call& call, Value y, std::optional<Value> linear) {
  const std::string name = call.String("activation_type", "relu");
  const int64_t fusion = call.Int("swiglu_fusion", 0);
  const double alpha = call.Float("activation_alpha", 1);
  const double beta = call.Float("activation_beta", 0);
  const double limit = call.Float("swiglu_limit", INFINITY);
  call.RefuseIfSet("swiglu_limit_after_activation");
  if (name != "swiglu") {
    y = name == "gelu" ? Gelu(y, /*tanh_approximation=*/true)
                       : FindActivation(call, name, [](int, double usual) { return usual; })(y);
    return linear ? y * *linear : y;
  }
  if (!linear) {
    const Expr half = FloorDiv(y.dim(2), 2);
    const int64_t step = fusion == 2 ? 1 : 2;
    linear = SliceAxis(y, 2, fusion == 2 ? half : 1, half, step);
    y = SliceAxis(y, 2, 0, half, step);
  }
  const Value gate = Minimum(y, limit);
  const Value opened = gate * Sigmoid(gate * alpha);
  return opened * (Minimum(Maximum(*linear, -limit), limit) + beta);
}

// `layer` gives number 0, 1 or 2, for inputs of that size.
Value Mix(Call& call, bool has_third, absl::FunctionRef<Layer(int, const Expr&)> layer) {
  call.RefuseIfSet("use_sparse_mixer");
  const Expr hidden = call[0].dim(-1);
  const Value shares = Softmax(Cast(call[1], DType::kF32), {-1});
  const Value x = Reshape(Cast(call[0], DType::kF32), {shares.dim(0), 1, hidden});
  // Of equal shares, ONNX Runtime takes the later expert.
  const Value from_end = Sort(Reverse(shares, 1), 1, call.Int("k", 1), /*descending=*/true);
  const Value chosen = call.builder().Dim(shares.dim(1) - 1) - from_end;
  Value share = TakeAlong(shares, chosen, 1);
  if (call.Int("normalize_routing_weights", 0) != 0)
    share = share / Reduce(Op::kReduceSum, share, {1});
  const Value first = Apply(layer(0, hidden), x, chosen);
  const Value inner = Activate(
      call, first, has_third ? std::optional(Apply(layer(2, hidden), x, chosen)) : std::nullopt);
  const Value y = Apply(layer(1, inner.dim(2)), inner, chosen);
  const Value total = Reduce(Op::kReduceSum, y * Unsqueeze(share, 2), {1});
  return Cast(Reshape(total, call[0].shape()), call[0].dtype());
}

// Older models declare the last two dims the other way round, for the same elements.
Value WithRowsOf(Value weights, const Expr& length) {
  return Reshape(weights,
                 {weights.dim(0), FloorDiv(weights.dim(1) * weights.dim(2), length), length});
}

Value MoE(Call& call) {
  return Mix(call, call.HasInput(6), [&](int i, const Expr& inputs) {
    return Layer{WithRowsOf(call[2 + 2 * i], inputs), call.datum(3 + 2 * i).tensor};
  });
}

Value QMoE(Call& call) {
  call.RefuseInputsFrom(14);
  call.Ignore("accuracy_level");
  if (call.Int("weights_prepacked", -1) > 0 || call.String("quant_type", "int") != "int")
    return call.Refuse("only integer weights that are not prepacked are supported");
  const int64_t usual_bits = call.Int("expert_weight_bits", 4);
  const int64_t block = call.Int("block_size", 0);
  return Mix(call, call.HasInput(8), [&](int i, const Expr& inputs) {
    const int64_t bits = call.Int(absl::StrCat("fc", i + 1, "_expert_weight_bits"), usual_bits);
    if (bits != 2 && bits != 4 && bits != 8)
      return Layer{call.Refuse("only 2, 4 and 8 bits are supported")};
    Value scales = call[3 + 3 * i];
    std::optional<Value> zeros = call.datum(11 + i).tensor;
    if (scales.rank() == 2) {
      if (zeros) return Layer{call.Refuse("zero points are supported with blocks alone")};
      scales = Unsqueeze(scales, 2);
    }
    const Value bytes = WithRowsOf(call[2 + 3 * i], CeilDiv(inputs * bits, 8));
    return Layer{
        DequantiseBytes(bytes, scales, zeros, {bits, inputs, 2, std::max<int64_t>(block, 1)}),
        call.datum(4 + 3 * i).tensor};
  });
}

}  // namespace

Lowerings ExpertLowerings() { return {{"com.microsoft.MoE", MoE}, {"com.microsoft.QMoE", QMoE}}; }

}  // namespace weft::onnx
