// The fused layers in ONNX Runtime's optimised exports.
#include "weft/importer/call.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Value Plus(const Call& call, Value x, int i) { return call.HasInput(i) ? x + call[i] : x; }

Results SkipLayerNormalization(Call& call, bool simplified) {
  const double epsilon = call.Float("epsilon", 1e-12);
  const Value sum = Plus(call, call[0] + call[1], simplified ? 3 : 4);
  const Value y = simplified ? RmsNormalize(sum, {-1}, epsilon) * call[2]
                             : Plus(call, Standardize(sum, {-1}, epsilon) * call[2], 3);
  if (!call.HasOutput(1) && !call.HasOutput(2)) return std::vector{y, y, y, sum};
  const Value wide = Cast(sum, DType::kF32);
  const Value mean = Mean(wide, {-1});
  const Value centred = simplified ? wide : wide - mean;
  return std::vector{y, mean, 1.0 / Unary(Op::kSqrt, Mean(centred * centred, {-1}) + epsilon), sum};
}

Results EmbedLayerNormalization(Call& call) {
  const Value tokens = call[0];
  const Value positions = call.HasInput(8) ? call[8] : call.builder().Iota(tokens.dim(1));
  const Value words = Take(call[2], tokens, 0);
  Value sum = words + Take(call[3], positions, 0);
  if (call.HasInput(1)) sum = sum + Take(call[4], call[1], 0);
  call.Ignore("mask_index_type");
  const Value y = Standardize(sum, {-1}, call.Float("epsilon", 1e-12)) * call[5] + call[6];
  const Value mask = call.HasInput(7) ? Cast(Equal(call[7], 1.0), DType::kI32)
                                      : call.builder().Full(tokens.shape(), DType::kI32, 0);
  return std::vector{y, Flatten(Reduce(Op::kReduceSum, mask, {1})), sum};
}

Value FusedMatMul(Call& call) {
  const auto operand = [&](int i, const std::string& side) {
    Value x = call[i];
    if (call.Int("transBatch" + side, 0) != 0) x = MoveAxis(x, 0, -2);
    return call.Int("trans" + side, 0) != 0 && x.rank() > 1 ? SwapAxes(x, -1, -2) : x;
  };
  const Value a = operand(0, "A");
  return MatMul(a, operand(1, "B")) * call.Float("alpha", 1);
}

Value FusedConv(Call& call) {
  const std::vector<double> parameters = call.FloatList("activation_params");
  const Activation activate =
      FindActivation(call, call.String("activation", ""), [&](int which, double usual) {
        return which < std::ssize(parameters) ? parameters[which] : usual;
      });
  return activate(
      Plus(call, call.As("Conv", {call.datum(0), call.datum(1), call.datum(2)}).first(), 3));
}

Value FusedGemm(Call& call) {
  const std::string name = call.String("activation", "");
  const Activation activate = FindActivation(call, name, [&](int which, double usual) {
    const char* second = name == "Selu" ? "activation_gamma" : "activation_beta";
    return call.Float(which == 0 ? "activation_alpha" : second, usual);
  });
  return activate(call.As("Gemm", {call.datum(0), call.datum(1), call.datum(2)}).first());
}

}  // namespace

Lowerings ContribLayerLowerings() {
  return {{"com.microsoft.BiasGelu", [](Call& c) { return Gelu(c[0] + c[1], false); }},
          {"com.microsoft.EmbedLayerNormalization", EmbedLayerNormalization},
          {"com.microsoft.FastGelu", [](Call& c) { return Gelu(Plus(c, c[0], 1), true); }},
          {"com.microsoft.FusedConv", FusedConv},
          {"com.microsoft.FusedGemm", FusedGemm},
          {"com.microsoft.FusedMatMul", FusedMatMul},
          {"com.microsoft.Gelu", [](Call& c) { return Gelu(c[0], false); }},
          {"com.microsoft.QuickGelu",
           [](Call& c) { return c[0] * Sigmoid(c[0] * c.Float("alpha", 1.702)); }},
          {"com.microsoft.SkipLayerNormalization",
           [](Call& c) { return SkipLayerNormalization(c, false); }},
          {"com.microsoft.SkipSimplifiedLayerNormalization",
           [](Call& c) { return SkipLayerNormalization(c, true); }}};
}

}  // namespace weft::onnx
