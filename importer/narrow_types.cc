#include "weft/importer/narrow_types.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft::onnx {
namespace {

using ir::Op;
using ir::Value;
using Specials = NarrowType::Specials;

constexpr std::array kTypes = {
    NarrowType{16, DType::kF32, 16, 7, 127, Specials::kIeee},          // bfloat16
    NarrowType{17, DType::kF32, 8, 3, 7, Specials::kLastIsNaN},        // float8e4m3fn
    NarrowType{18, DType::kF32, 8, 3, 8, Specials::kMinusZeroIsNaN},   // float8e4m3fnuz
    NarrowType{19, DType::kF32, 8, 2, 15, Specials::kIeee},            // float8e5m2
    NarrowType{20, DType::kF32, 8, 2, 16, Specials::kMinusZeroIsNaN},  // float8e5m2fnuz
    NarrowType{21, DType::kU8, 4},
    NarrowType{22, DType::kI8, 4},
    NarrowType{23, DType::kF32, 4, 1, 1},  // float4e2m1
    NarrowType{25, DType::kU8, 2},
    NarrowType{26, DType::kI8, 2}};

uint32_t SignBit(const NarrowType& type) { return 1U << (type.bits - 1); }

uint32_t GreatestFiniteCode(const NarrowType& type) {
  if (type.specials == Specials::kIeee) return SignBit(type) - (1U << type.mantissa) - 1;
  return SignBit(type) - (type.specials == Specials::kLastIsNaN ? 2 : 1);
}

Value Bitcast(Value x, DType dtype) {
  return x.builder().Add({.op = Op::kBitcast, .operands = {x.id()}, .type = {dtype}});
}

Value Float(Value like, double value) { return like.builder().Scalar(DType::kF32, value); }

Value RoundToBfloat16(Value x) {
  const Value bits = Bitcast(x, DType::kU32);
  const Value is_odd = bits / 0x1p16 & 1.0;
  const Value rounded = Bitcast((bits + is_odd + 0x7fff) & 0xffff0000, DType::kF32);
  return Select(Equal(x, x), rounded, x);
}

}  // namespace

const NarrowType* FindNarrowType(int64_t onnx_type) {
  const auto* found = std::ranges::find(kTypes, onnx_type, &NarrowType::number);
  return found != kTypes.end() ? found : nullptr;
}

double Decode(const NarrowType& type, uint32_t code) {
  const bool negative = (code & SignBit(type)) != 0;
  if (type.wide == DType::kU8) return code;
  if (type.wide == DType::kI8) return code - (negative ? 2.0 * SignBit(type) : 0);
  const uint32_t magnitude = code & (SignBit(type) - 1);
  const uint32_t finite = GreatestFiniteCode(type);
  if (type.specials == Specials::kMinusZeroIsNaN && code == SignBit(type)) return NAN;
  if (magnitude > finite + (type.specials == Specials::kIeee ? 1 : 0)) return NAN;
  const auto exponent = static_cast<int>(magnitude >> type.mantissa);
  const uint32_t one = 1U << type.mantissa;
  const double value = magnitude > finite
                           ? INFINITY
                           : std::ldexp(magnitude % one + (exponent > 0 ? one : 0),
                                        std::max(exponent, 1) - type.bias - type.mantissa);
  return negative ? -value : value;
}

Value Decode(const NarrowType& type, Value codes) {
  const Value code = Cast(codes, DType::kI32);
  const Value magnitude = code & 127.0;
  const Value normal = Bitcast(
      magnitude * std::ldexp(1, 23 - type.mantissa) + std::ldexp(127 - type.bias, 23), DType::kF32);
  const Value tiny = Cast(magnitude, DType::kF32) * Decode(type, 1U);
  Value value = Select(Less(magnitude, std::ldexp(1, type.mantissa)), tiny, normal);
  const double finite = GreatestFiniteCode(type);
  const Value is_nan =
      type.specials == Specials::kMinusZeroIsNaN ? Equal(code, 128.0) : Less(finite, magnitude);
  value = Select(is_nan, Float(code, NAN), value);
  if (type.specials == Specials::kIeee)
    value = Select(Equal(magnitude, finite + 1), Float(code, INFINITY), value);
  return Select(Less(code, 128.0), value, -value);
}

Value RoundTo(const NarrowType& type, Value x, bool saturate) {
  if (IsInteger(type.wide)) {
    const double count = 2.0 * SignBit(type);
    const double least = type.wide == DType::kI8 ? -count / 2 : 0;
    const Value whole = Cast(x, DType::kI32);
    return Cast(saturate ? Minimum(Maximum(whole, least), least + count - 1)
                         : ((whole - least) & (count - 1)) + least,
                type.wide);
  }
  x = Cast(x, DType::kF32);
  if (type.bits == 16) return RoundToBfloat16(x);
  const double greatest = Decode(type, GreatestFiniteCode(type));
  const Value finite = Minimum(Maximum(x, -2 * greatest), 2 * greatest);
  const Value power = Bitcast(Bitcast(finite, DType::kU32) & 0x7f800000, DType::kF32);
  const Value step = Maximum(power * std::ldexp(1, -type.mantissa), Decode(type, 1U));
  const Value rounded = Unary(Op::kRound, finite / step) * step;
  if (saturate || type.specials == Specials::kNone)
    return Minimum(Maximum(rounded, -greatest), greatest);
  const Value beyond = rounded * (type.specials == Specials::kIeee ? INFINITY : NAN);
  return Select(Less(greatest, Unary(Op::kAbs, rounded)), beyond, rounded);
}

}  // namespace weft::onnx
