// Activation functions.
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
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

Activation FindActivation(const Call& call, const std::string& name,
                          absl::FunctionRef<double(int, double)> parameter) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower.empty() || lower == "identity" || lower == "none") return [](Value x) { return x; };
  if (lower == "sigmoid") return ir::Sigmoid;
  if (lower == "tanh") return [](Value x) { return Unary(Op::kTanh, x); };
  if (lower == "relu") return [](Value x) { return Maximum(x, 0.0); };
  if (lower == "softplus") return Softplus;
  if (lower == "softsign") return [](Value x) { return x / (Unary(Op::kAbs, x) + 1.0); };
  if (lower == "silu" || lower == "swish") return [](Value x) { return x * Sigmoid(x); };
  if (lower == "hardswish") return [](Value x) { return x * Clamp01(x * (1.0 / 6) + 0.5); };
  if (lower == "elu") return [a = parameter(0, 1)](Value x) { return Elu(x, a); };
  if (lower == "leakyrelu")
    return [a = parameter(0, 0.01)](Value x) { return IfNegative(x, x * a); };
  if (lower == "thresholdedrelu") {
    return [a = parameter(0, 1)](Value x) {
      return Select(Less(a, x), x, x.builder().Scalar(x.dtype(), 0));
    };
  }
  if (lower == "hardsigmoid")
    return [a = parameter(0, 0.2), b = parameter(1, 0.5)](Value x) { return Clamp01(x * a + b); };
  if (lower == "affine")
    return [a = parameter(0, 1), b = parameter(1, 0)](Value x) { return x * a + b; };
  if (lower == "scaledtanh") {
    return
        [a = parameter(0, 1), b = parameter(1, 1)](Value x) { return Unary(Op::kTanh, x * b) * a; };
  }
  if (lower == "parametricsoftplus")
    return [a = parameter(0, 1), b = parameter(1, 1)](Value x) { return Softplus(x * b) * a; };
  if (lower == "selu") {
    return [a = parameter(0, 1.67326319217681885), b = parameter(1, 1.05070102214813232)](Value x) {
      return Elu(x, a) * b;
    };
  }
  if (lower == "clip") {
    return [a = parameter(0, -INFINITY), b = parameter(1, INFINITY)](Value x) {
      return Minimum(Maximum(x, a), b);
    };
  }
  call.Refuse("the activation ", name, " is not supported");
  return [](Value x) { return x; };
}

Lowerings ActivationLowerings() {
  Lowerings ops = {
      {"Celu",
       [](Call& c) {
         const double alpha = c.Float("alpha", 1);
         return Maximum(c[0], 0.0) + Minimum((Exp(c[0] / alpha) - 1.0) * alpha, 0.0);
       }},
      {"Clip", Clip},
      {"Gelu", Gelu},
      {"Mish", [](Call& c) { return c[0] * Unary(Op::kTanh, Softplus(c[0])); }},
      {"PRelu", [](Call& c) { return IfNegative(c[0], c[0] * c[1]); }},
      {"Shrink", Shrink},
      {"Swish", [](Call& c) { return c[0] * Sigmoid(c[0] * c.Float("alpha", 1)); }},
  };
  for (const std::string name :
       {"Affine", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "ParametricSoftplus", "Relu",
        "ScaledTanh", "Selu", "Sigmoid", "Softplus", "Softsign", "ThresholdedRelu"}) {
    ops[name] = [name](Call& c) {
      return FindActivation(c, name, [&](int which, double usual) {
        return c.Float(which == 0 ? "alpha" : name == "Selu" ? "gamma" : "beta", usual);
      })(c[0]);
    };
  }
  return ops;
}

}  // namespace weft::onnx
