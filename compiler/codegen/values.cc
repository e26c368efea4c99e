#include "weft/compiler/codegen/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "weft/compiler/codegen/math_library.h"
#include "weft/tensor/dtype_count.h"

namespace weft::compiler {
namespace {

using ir::Op;

// In the order of DType.
constexpr std::array<const char*, kDTypeCount> kRegisterTypes = {
    "int",  "char", "uchar", "short", "ushort", "int",
    "uint", "long", "ulong", "float", "float",  "double"};

// The runtime defines the name on a device that has half arithmetic.
constexpr const char* kNarrow = R"(#ifdef HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define NARROW(lanes, x) convert_half##lanes(x)
#else
#define NARROW(lanes, x) (x)
#endif
)";

constexpr const char* kNarrowType = R"(#ifdef HALF_ARITHMETIC
#define NARROW_TYPE(lanes) half##lanes
#else
#define NARROW_TYPE(lanes) float##lanes
#endif
)";

std::string NarrowText(const std::string& text, int lanes) {
  return absl::StrCat("NARROW(", Width(lanes), ", ", text, ")");
}

std::string Convert(const std::string& text, DType to, int lanes, const char* mode = "") {
  return absl::StrCat("convert_", RegisterType(to, lanes), mode, "(", text, ")");
}

// Makes a bool of a comparison, whose vector result has the width of its operands.
std::string AsBool(const std::string& comparison, int lanes) {
  return lanes == 1 ? comparison : Convert(comparison, DType::kBool, lanes);
}

std::string CastText(const Val& x, DType to) {
  if (to == DType::kBool) {
    return AsBool(absl::StrCat(x.text, " != ", Spread(Literal(x.dtype, 0), x.lanes)), x.lanes);
  }
  if (x.dtype == DType::kBool && x.lanes > 1) return Convert("-" + x.text, to, x.lanes);
  return Convert(x.text, to, x.lanes, IsFloat(x.dtype) && !IsFloat(to) ? "_sat" : "");
}

std::string SelectText(const Val& condition, const std::string& a, const std::string& b,
                       DType dtype) {
  std::string mask = condition.text;
  if (condition.lanes > 1 && dtype != DType::kBool && dtype != DType::kF16 && SizeOf(dtype) != 4) {
    mask = Convert(mask, ParseDType(absl::StrCat("i", 8 * SizeOf(dtype))).value_or(dtype),
                   condition.lanes);
  }
  return absl::StrCat(mask, " ? ", a, " : ", b);
}

// $0 and $1 are the operands, and $2 is their type.
const char* Formula(Op op, DType dtype) {
  const bool real = IsFloat(dtype);
  switch (op) {
    case Op::kNeg:
      return "-$0";
    case Op::kAbs:
      return real ? "fabs($0)" : "$0 < ($2)(0) ? -$0 : $0";
    case Op::kExp:
      return "exp($0)";
    case Op::kLog:
      return "log($0)";
    case Op::kSqrt:
      return "sqrt($0)";
    case Op::kSin:
      return "sin($0)";
    case Op::kCos:
      return "cos($0)";
    case Op::kTanh:
      return "tanh($0)";
    case Op::kAsin:
      return "asin($0)";
    case Op::kAtan:
      return "atan($0)";
    case Op::kSinh:
      return "sinh($0)";
    case Op::kAsinh:
      return "asinh($0)";
    case Op::kAtanh:
      return "atanh($0)";
    case Op::kErf:
      return "erf($0)";
    case Op::kFloor:
      return "floor($0)";
    case Op::kCeil:
      return "ceil($0)";
    case Op::kRound:
      return "rint($0)";
    case Op::kNot:
      return "!$0";
    case Op::kAdd:
      return "$0 + $1";
    case Op::kSub:
      return "$0 - $1";
    case Op::kMul:
      return "$0 * $1";
    case Op::kDiv:
      return "$0 / $1";
    case Op::kRem:
      return "fmod($0, $1)";
    case Op::kPow:
      return "pow($0, $1)";
    case Op::kMax:
      return real ? "$0 < $1 || $1 != $1 ? $1 : $0" : "$0 < $1 ? $1 : $0";
    case Op::kMin:
      return real ? "$1 < $0 || $1 != $1 ? $1 : $0" : "$1 < $0 ? $1 : $0";
    case Op::kAnd:
      return "$0 & $1";
    case Op::kOr:
      return "$0 | $1";
    case Op::kXor:
      return "$0 ^ $1";
    case Op::kEq:
      return "$0 == $1";
    case Op::kLt:
      return "$0 < $1";
    default:
      return "$0 <= $1";
  }
}

}  // namespace

std::string Width(int lanes) { return lanes == 1 ? "" : absl::StrCat(lanes); }
std::string RegisterType(DType dtype, int lanes) {
  return kRegisterTypes[static_cast<int>(dtype)] + Width(lanes);
}

Val Literal(const HostTensor& scalar) {
  const DType dtype = scalar.dtype();
  std::string text;
  if (const double real = scalar.GetDouble(0); !IsFloat(dtype)) {
    const int64_t whole = scalar.GetInt(0);
    text = whole == kInt64Min ? "LONG_MIN" : absl::StrCat(whole);
  } else if (std::isfinite(real)) {
    text = absl::StrFormat("%.*g", dtype == DType::kF64 ? 17 : 9, real);
    absl::StrAppend(&text, text.find_first_of(".e") == std::string::npos ? ".0" : "",
                    dtype == DType::kF64 ? "" : "f");
    return {std::signbit(real) ? "(" + text + ")" : text, dtype};
  } else {
    text = std::isnan(real) ? "NAN" : absl::StrCat(real < 0 ? "-" : "", "INFINITY");
  }
  return {absl::StrCat("(", RegisterType(dtype), ")(", text, ")"), dtype};
}

Val Literal(DType dtype, double value) { return Literal(HostTensor::OfDoubles(dtype, {value})); }

std::string Spread(const Val& value, int lanes) {
  if (value.lanes == lanes) return value.text;
  if (value.held == Register::kHalf) return NarrowText(Spread(Widen(value), lanes), lanes);
  return absl::StrCat("(", RegisterType(value.dtype, lanes), ")(",
                      value.dtype == DType::kBool ? "-" : "", value.text, ")");
}

Val Lane(const Val& value, int lane) {
  return value.lanes == 1
             ? value
             : Val{absl::StrCat(value.text, ".s", absl::Hex(lane)), value.dtype, 1, value.held};
}

Val PickLane(Code& code, const Val& value, const Expr& lane) {
  const Expr simple = code.Simplify(lane);
  if (simple.is_constant())
    return Lane(value,
                static_cast<int>(std::clamp<int64_t>(simple.constant(), 0, value.lanes - 1)));
  const std::string number = code.Int(simple);
  std::string text;
  for (int i = 0; i + 1 < value.lanes; ++i)
    absl::StrAppend(&text, number, " == ", i, " ? ", Lane(value, i).text, " : ");
  return Let(code, value.dtype, 1, text + Lane(value, value.lanes - 1).text);
}

Val Narrow(Code& code, const Val& value) {
  code.Define("NARROW", kNarrow);
  return {NarrowText(value.text, value.lanes), value.dtype, value.lanes, Register::kHalf};
}

Val Widen(const Val& value) {
  if (value.held == Register::kNative) return value;
  return {Convert(value.text, DType::kF32, value.lanes), value.dtype, value.lanes};
}

Val Let(Code& code, DType dtype, int lanes, const std::string& text) {
  Val value = {code.Fresh("v"), dtype, lanes};
  code.Line("const ", RegisterType(dtype, lanes), " ", value.text, " = ", text, ";");
  return value;
}

Val Variable(Code& code, const Val& initial, int lanes) {
  Val variable = {code.Fresh("a"), initial.dtype, lanes, initial.held};
  std::string type = RegisterType(initial.dtype, lanes);
  if (initial.held == Register::kHalf) {
    code.Define("NARROW_TYPE", kNarrowType);
    type = absl::StrCat("NARROW_TYPE(", Width(lanes), ")");
  }
  code.Line(type, " ", variable.text, " = ", Spread(initial, lanes), ";");
  return variable;
}

void Assign(Code& code, const Val& variable, const Val& value) {
  code.Line(variable.text, " = ", Spread(value, variable.lanes), ";");
}

void MultiplyAdd(Code& code, const Val& variable, const Val& a, const Val& b) {
  code.Line(variable.text, " += ", Spread(a, variable.lanes), " * ", Spread(b, variable.lanes),
            ";");
}

void AddProducts(Code& code, const Val& variable, const Val& scalars,
                 const std::vector<Val>& vectors, bool as_halves) {
  if (!as_halves) {
    for (int i = 0; i < std::ssize(vectors); ++i)
      MultiplyAdd(code, variable, Lane(scalars, i), vectors[i]);
    return;
  }
  const int lanes = variable.lanes;
  Val sum = {"", variable.dtype, lanes, Register::kHalf};
  for (int i = 0; i < std::ssize(vectors); ++i) {
    absl::StrAppend(&sum.text, i == 0 ? "" : " + ", Narrow(code, Lane(scalars, i)).text, " * ",
                    Narrow(code, {Spread(vectors[i], lanes), variable.dtype, lanes}).text);
  }
  code.Line(variable.text, " += ", Widen(sum).text, ";");
}

Val Apply(Code& code, Op op, DType dtype, std::vector<Val> operands, bool exact) {
  std::ranges::transform(operands, operands.begin(), Widen);
  const int lanes = std::ranges::max(operands, {}, &Val::lanes).lanes;
  const DType from = operands.back().dtype;
  const std::string a = Spread(operands[op == Op::kSelect ? 1 : 0], lanes);
  const std::string b = Spread(operands.back(), lanes);
  std::string text;
  if (op == Op::kCast) {
    text = CastText(operands[0], dtype);
    // Halves are computed as floats, so a cast to one is all that rounds it before it is stored.
    if (dtype == DType::kF16 && SizeOf(from) > 1)
      text = absl::StrCat(RoundToHalfFunction(code, lanes), "(", text, ")");
  } else if (op == Op::kBitcast) {
    text = absl::StrCat("as_", RegisterType(dtype, lanes), "(", a, ")");
  } else if (op == Op::kSelect) {
    text = SelectText(operands[0], a, b, dtype);
  } else if (const std::string function = LibraryFunction(code, op, from, lanes, exact);
             !function.empty()) {
    text = absl::StrCat(function, "(", a, operands.size() > 1 ? ", " + b : "", ")");
  } else {
    text = absl::Substitute(Formula(op, from), a, b, RegisterType(from, lanes));
    if (dtype != from) text = AsBool(text, lanes);
  }
  return Let(code, dtype, lanes, text);
}

Val FoldLanes(Code& code, Op op, Val value) {
  while (value.lanes > 1) {
    const auto half = [&](const char* which) {
      return Val{value.text + which, value.dtype, value.lanes / 2};
    };
    value = Apply(code, op, value.dtype, {half(".lo"), half(".hi")});
  }
  return value;
}

}  // namespace weft::compiler
