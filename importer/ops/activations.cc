// Activation functions.
#include <limits>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

Value Exp(Value x) { return Unary(Op::kExp, x); }
Value Clamp01(Value x) { return Minimum(Maximum(x, 0.0), 1.0); }
Value IfNegative(Value x, Value negative) { return Select(Less(x, 0.0), negative, x); }
Value Elu(Value x, double alpha) { return IfNegative(x, (Exp(x) - 1.0) * alpha); }

// In this form the exponential cannot overflow. The logarithm of 1 + e is taken without that sum,
// which would round a small e away.
Value Softplus(Value x) {
  const Value e = Exp(-Unary(Op::kAbs, x));
  return Maximum(x, 0.0) + Unary(Op::kAtanh, e / (e + 2.0)) * 2.0;
}

Value Clip(Call& call) {
  Value x = call[0];
  if (call.opset() < 11) {
    constexpr double kMost = std::numeric_limits<float>::max();
    const auto bound = [&](const char* name, double otherwise) {
      return Cast(call.builder().Scalar(DType::kF32, call.Float(name, otherwise)), x.dtype());
    };
    const Value above = Maximum(x, bound("min", -kMost));
    return Minimum(above, bound("max", kMost));
  }
  if (call.HasInput(1)) x = Maximum(x, Reshape(call[1], {}));
  if (call.HasInput(2)) x = Minimum(x, Reshape(call[2], {}));
  return x;
}

Value Shrink(Call& call) {
  const Value x = Cast(call[0], call[0].dtype() == DType::kF64 ? DType::kF64 : DType::kF32);
  const double bias = call.Float("bias", 0);
  const double limit = call.Float("lambd", 0.5);
  const Value above = Select(Less(limit, x), x - bias, call.builder().Scalar(x.dtype(), 0));
  return Cast(Select(Less(x, -limit), x + bias, above), call[0].dtype());
}

Value Gelu(Call& call) {
  const std::string form = call.String("approximate", "none");
  if (form != "none" && form != "tanh") return call.Fail("unknown approximation ", form);
  return ir::Gelu(call[0], form == "tanh");
}

}  // namespace

Lowerings ActivationLowerings() {
  return {
      {"Celu",
       [](Call& c) {
         const double alpha = c.Float("alpha", 1);
         return Maximum(c[0], 0.0) + Minimum((Exp(c[0] / alpha) - 1.0) * alpha, 0.0);
       }},
      {"Clip", Clip},

      {"Elu", [](Call& c) { return Elu(c[0], c.Float("alpha", 1)); }},
      {"Gelu", Gelu},
      {"HardSigmoid",
       [](Call& c) { return Clamp01(c[0] * c.Float("alpha", 0.2) + c.Float("beta", 0.5)); }},
      {"HardSwish", [](Call& c) { return c[0] * Clamp01(c[0] * (1.0 / 6) + 0.5); }},
      {"LeakyRelu", [](Call& c) { return IfNegative(c[0], c[0] * c.Float("alpha", 0.01)); }},
      {"Mish", [](Call& c) { return c[0] * Unary(Op::kTanh, Softplus(c[0])); }},
      {"PRelu", [](Call& c) { return IfNegative(c[0], c[0] * c[1]); }},
      {"Relu", [](Call& c) { return Maximum(c[0], 0.0); }},
      {"Selu",
       [](Call& c) {
         return Elu(c[0], c.Float("alpha", 1.67326319217681885)) *
                c.Float("gamma", 1.05070102214813232);
       }},
      {"Shrink", Shrink},
      {"Sigmoid", [](Call& c) { return Sigmoid(c[0]); }},
      {"Softplus", [](Call& c) { return Softplus(c[0]); }},
      {"Softsign", [](Call& c) { return c[0] / (Unary(Op::kAbs, c[0]) + 1.0); }},
      {"Swish", [](Call& c) { return c[0] * Sigmoid(c[0] * c.Float("alpha", 1)); }},
      {"ThresholdedRelu",
       [](Call& c) {
         return Select(Less(c.Float("alpha", 1), c[0]), c[0], c.builder().Scalar(c[0].dtype(), 0));
       }},
  };
}

}  // namespace weft::onnx
