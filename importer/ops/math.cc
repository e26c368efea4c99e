// Arithmetic, logic, casts and matrix products.
#include <cmath>
#include <limits>
#include <numbers>

#include "weft/importer/call.h"
#include "weft/ir/fold.h"

namespace weft::onnx {
namespace {

Value FoldInputs(Op op, const Call& call) {
  const std::vector<Value> inputs = call.Inputs();
  Value result = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) result = ir::Elementwise(op, {result, inputs[i]});
  return result;
}

// A float cannot hold most powers of integers, so whole exponents are taken in integers.
Value PowerOfInteger(Value x, Value y, std::optional<double> known) {
  const auto whole = [&] {
    return Cast(ir::Elementwise(Op::kPow, {Cast(x, DType::kI64), Cast(y, DType::kI64)}), x.dtype());
  };
  if (!IsFloat(y.dtype()) || (known && *known == std::trunc(*known))) return whole();
  const DType real = y.dtype() == DType::kF64 ? DType::kF64 : DType::kF32;
  const Value power = ir::Elementwise(Op::kPow, {Cast(x, real), Cast(y, real)});
  // 8^(2/3) is 4, and a device's 3.9999998 must not become 3.
  const Value nearest = Unary(Op::kRound, power);
  const Value is_nearest = Less(Unary(Op::kAbs, power - nearest), power * 0x1p-22);
  const Value fractional = Cast(Select(is_nearest, nearest, power), x.dtype());
  const Value root = WholeRoot(x);
  const Value other = Select(Equal(y, 0.5), root, fractional);
  const Value is_whole = Equal(y, Unary(Op::kFloor, y));
  return Select(is_whole, whole(), other);
}

Value Pow(Call& call) {
  const Value x = call[0];
  const Value y = call[1];
  if (!call.ok()) return x;
  const std::optional<HostTensor> exponent = ir::UniformValue(call.builder().graph(), y.id());
  const double n = exponent ? exponent->GetDouble(0) : 0;
  if (n == 1 || n == 2 || n == 3) {
    const Value square = n == 1 ? x : x * x;
    return BroadcastTo(n == 3 ? square * x : square,
                       call.builder().BroadcastShape(x.shape(), y.shape()));
  }
  if (!IsFloat(x.dtype())) return PowerOfInteger(x, y, exponent ? std::optional(n) : std::nullopt);
  const DType dtype = x.dtype() == DType::kF64 ? DType::kF64 : DType::kF32;
  const auto power = [&](Value e) {
    return ir::Elementwise(Op::kPow, {Cast(x, dtype), Cast(e, dtype)});
  };
  if (IsFloat(y.dtype()) || (exponent && std::abs(n) <= 0x1p24)) return Cast(power(y), x.dtype());
  // A large integer becomes an even float, so its parity goes apart.
  const Value odd = y % 2.0;
  const Value even_power = power(y - odd);
  return Cast(even_power * power(odd), x.dtype());
}

Value Modulo(Call& call) {
  const Value divisor = call[1];
  const Value rest = ir::Elementwise(Op::kRem, {call[0], divisor});
  if (call.Int("fmod", 0) != 0) return rest;
  const Value signs_differ = Not(Equal(Less(rest, 0.0), Less(divisor, 0.0)));
  return Select(Not(Equal(rest, 0.0)) & signs_differ, rest + divisor, rest);
}

Value Sign(Call& call) {
  const Value x = call[0];
  const Value sign = Cast(Less(0.0, x), x.dtype()) - Cast(Less(x, 0.0), x.dtype());
  return IsFloat(x.dtype()) ? Select(Equal(x, x), sign, x) : sign;
}

Value IsInf(Call& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto is = [&](const char* attribute, double value) {
    return Equal(call[0], value) & (call.Int(attribute, 1) != 0 ? 1 : 0);
  };
  return ir::Elementwise(Op::kOr,
                         {is("detect_positive", kInfinity), is("detect_negative", -kInfinity)});
}

Datum CastTo(Call& call, DType dtype, const NarrowType* narrow) {
  const bool saturate = call.Int("saturate", 1) != 0 && IsFloat(dtype);
  call.Ignore("round_mode");  // Of a type that is not supported.
  if (narrow == nullptr) return Cast(call[0], dtype);
  return narrow == call.datum(0).narrow ? call.datum(0)
                                        : Datum(RoundTo(*narrow, call[0], saturate), narrow);
}

// A shift by the width or more gives 0, as the power does.
Value BitShift(Call& call) {
  const std::string direction = call.String("direction", "");
  if (direction != "LEFT" && direction != "RIGHT")
    return call.Fail("the direction is not LEFT or RIGHT");
  if (KindOf(call[0].dtype()) != 'u') return call.Refuse("only unsigned integers can be shifted");
  const Value power =
      ir::Elementwise(Op::kPow, {call.builder().Scalar(call[0].dtype(), 2), call[1]});
  if (direction == "LEFT") return call[0] * power;
  const Value quotient = call[0] / Maximum(power, 1.0);
  return quotient * Minimum(power, 1.0);
}

Value Gemm(Call& call) {
  if (call[0].rank() != 2 || call[1].rank() != 2) return call.Fail("the operands are not matrices");
  const auto operand = [&](int i, const char* transposed) {
    return call.Int(transposed, 0) != 0 ? SwapAxes(call[i], 0, 1) : call[i];
  };
  const auto scaled = [](Value x, double factor) { return factor == 1 ? x : x * factor; };
  const Value a = operand(0, "transA");
  const Value y = scaled(MatMul(a, operand(1, "transB")), call.Float("alpha", 1));
  const double beta = call.Float("beta", 1);
  return call.HasInput(2) && beta != 0 ? y + BroadcastTo(scaled(call[2], beta), y.shape()) : y;
}

}  // namespace

Value WholeRoot(Value x) {
  const Value n = Cast(Maximum(x, 0.0), DType::kU64);
  // A step of Newton's method from the float's root ends on the true one, or one above.
  const Value guess = Maximum(Cast(Unary(Op::kSqrt, Cast(n, DType::kF32)), DType::kU64), 1.0);
  const Value root = Minimum((guess + n / guess) / 2.0, 0x1p32 - 1);
  return Cast(root - Cast(Less(n, root * root), DType::kU64), x.dtype());
}

Lowerings MathLowerings() {
  Lowerings ops = {
      {"Acos",
       [](Call& c) { return Unary(Op::kAsin, Unary(Op::kSqrt, (1.0 - c[0]) * 0.5)) * 2.0; }},
      {"Acosh",
       [](Call& c) { return Unary(Op::kAsinh, Unary(Op::kSqrt, (c[0] - 1.0) * 0.5)) * 2.0; }},
      {"BitCast",
       [](Call& c) {
         const Value x = c[0].dtype() == DType::kBool ? Cast(c[0], DType::kU8) : c[0];
         return c.builder().Add(
             {.op = Op::kBitcast, .operands = {x.id()}, .type = {c.ElementType("to")}});
       }},
      {"BitShift", BitShift},
      {"BitwiseNot", [](Call& c) { return -c[0] - 1.0; }},
      {"Cosh",
       [](Call& c) {
         return Unary(Op::kExp, Unary(Op::kAbs, c[0]) - std::numbers::ln2) +
                Unary(Op::kExp, -Unary(Op::kAbs, c[0])) * 0.5;
       }},
      {"Cast",
       [](Call& c) { return CastTo(c, c.ElementType("to"), FindNarrowType(c.Int("to", 0))); }},
      {"CastLike", [](Call& c) { return CastTo(c, c[1].dtype(), c.datum(1).narrow); }},
      {"Gemm", Gemm},
      {"Greater", [](Call& c) { return Less(c[1], c[0]); }},
      {"GreaterOrEqual", [](Call& c) { return LessEqual(c[1], c[0]); }},
      {"IsInf", IsInf},
      {"IsNaN", [](Call& c) { return Not(Equal(c[0], c[0])); }},
      {"MatMul", [](Call& c) { return MatMul(c[0], c[1]); }},
      {"Max", [](Call& c) { return FoldInputs(Op::kMax, c); }},
      {"Mean",
       [](Call& c) { return FoldInputs(Op::kAdd, c) / static_cast<double>(c.Inputs().size()); }},
      {"Min", [](Call& c) { return FoldInputs(Op::kMin, c); }},
      {"Mod", Modulo},
      {"Pow", Pow},
      {"Reciprocal", [](Call& c) { return 1.0 / c[0]; }},
      {"Sign", Sign},
      {"Sum", [](Call& c) { return FoldInputs(Op::kAdd, c); }},
      {"Tan", [](Call& c) { return Unary(Op::kSin, c[0]) / Unary(Op::kCos, c[0]); }},
  };
  for (const auto& [name, op] : std::initializer_list<std::pair<const char*, Op>>{
           {"Abs", Op::kAbs},      {"Asin", Op::kAsin},      {"Asinh", Op::kAsinh},
           {"Atan", Op::kAtan},    {"Atanh", Op::kAtanh},    {"Sinh", Op::kSinh},
           {"Add", Op::kAdd},      {"And", Op::kAnd},        {"BitwiseAnd", Op::kAnd},
           {"BitwiseOr", Op::kOr}, {"BitwiseXor", Op::kXor}, {"Ceil", Op::kCeil},
           {"Cos", Op::kCos},      {"Div", Op::kDiv},        {"Equal", Op::kEq},
           {"Erf", Op::kErf},      {"Exp", Op::kExp},        {"Floor", Op::kFloor},
           {"Less", Op::kLt},      {"LessOrEqual", Op::kLe}, {"Log", Op::kLog},
           {"Mul", Op::kMul},      {"Neg", Op::kNeg},        {"Not", Op::kNot},
           {"Or", Op::kOr},        {"Round", Op::kRound},    {"Sin", Op::kSin},
           {"Sqrt", Op::kSqrt},    {"Sub", Op::kSub},        {"Tanh", Op::kTanh},
           {"Where", Op::kSelect}, {"Xor", Op::kXor}}) {
    ops[name] = [op = op](Call& c) { return ir::Elementwise(op, c.Inputs()); };
  }
  return ops;
}

}  // namespace weft::onnx
