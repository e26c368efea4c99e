#include "weft/compiler/codegen/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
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

// kHalfArithmeticOption defines the name.
constexpr const char* kNarrow = R"(#ifdef HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define NARROW(lanes, x) convert_half##lanes(x)
#else
#define NARROW(lanes, x) (x)
#endif
)";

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
  return absl::StrCat("(", RegisterType(value.dtype, lanes), ")(",
                      value.dtype == DType::kBool ? "-" : "", value.text, ")");
}

Val Lane(const Val& value, int lane) {
  return value.lanes == 1 ? value
                          : Val{absl::StrCat(value.text, ".s", absl::Hex(lane)), value.dtype};
}

Val Let(Code& code, DType dtype, int lanes, const std::string& text) {
  Val value = {code.Fresh("v"), dtype, lanes};
  code.Line("const ", RegisterType(dtype, lanes), " ", value.text, " = ", text, ";");
  return value;
}

Val Variable(Code& code, const Val& initial, int lanes) {
  Val variable = {code.Fresh("a"), initial.dtype, lanes};
  code.Line(RegisterType(initial.dtype, lanes), " ", variable.text, " = ", Spread(initial, lanes),
            ";");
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
  code.Define("NARROW", kNarrow);
  std::string sum;
  for (int i = 0; i < std::ssize(vectors); ++i) {
    absl::StrAppend(&sum, i == 0 ? "" : " + ", "NARROW(, ", Lane(scalars, i).text, ") * NARROW(",
                    Width(variable.lanes), ", ", Spread(vectors[i], variable.lanes), ")");
  }
  code.Line(variable.text, " += ", Convert(sum, DType::kF32, variable.lanes), ";");
}

Val Apply(Code& code, Op op, DType dtype, const std::vector<Val>& operands, bool exact) {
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

Scratch::Scratch(Code& code, DType dtype, int lanes, int vectors, bool local)
    : code_(code), dtype_(dtype), lanes_(lanes), vectors_(vectors), name_(code.Fresh("s")) {
  const std::string declaration =
      absl::StrCat("union { ", RegisterType(dtype, lanes), " vectors[", vectors, "]; ",
                   RegisterType(dtype), " elements[", lanes * vectors, "]; } ", name_, ";");
  local ? code.Declare("__local " + declaration) : code.Line(declaration);
}

std::string Scratch::Place(const std::string& position, int lanes) const {
  return absl::StrCat(name_, lanes == 1 ? ".elements[" : ".vectors[", position, "]");
}

// Bools are kept as in scalars.
void Scratch::Write(const std::string& position, const Val& value) {
  code_.Line(Place(position, value.lanes), " = ",
             dtype_ == DType::kBool && value.lanes > 1 ? "-" : "", value.text, ";");
}

Val Scratch::Read(const std::string& position, int lanes) {
  return Let(code_, dtype_, lanes,
             (dtype_ == DType::kBool && lanes > 1 ? "-" : "") + Place(position, lanes));
}

std::optional<Expr> Scratch::WholeVector(const Expr& element) const {
  if (!code_.Varies(element) || code_.lanes() != lanes_) return std::nullopt;
  const Expr first = code_.AtLane(element, 0);
  for (int lane = 1; lane < lanes_; ++lane) {
    if (code_.AtLane(element, lane) != first + lane) return std::nullopt;
  }
  return Mod(first, lanes_) == 0 ? std::optional(FloorDiv(first, lanes_)) : std::nullopt;
}

void Scratch::WriteAt(const Expr& element, const Val& value) {
  if (const std::optional<Expr> vector = WholeVector(element)) {
    Write(code_.Int(*vector), {Spread(value, lanes_), dtype_, lanes_});
    return;
  }
  const Val named = Let(code_, dtype_, value.lanes, value.text);
  for (int lane = 0; lane < code_.LanesAt({element}); ++lane)
    Write(code_.Int(code_.Varies(element) ? code_.AtLane(element, lane) : element),
          Lane(named, lane));
}

Val Scratch::ReadAt(const Expr& element) {
  if (!code_.Varies(element)) return Read(code_.Int(element), 1);
  if (const std::optional<Expr> vector = WholeVector(element))
    return Read(code_.Int(*vector), lanes_);
  std::vector<std::string> lanes(code_.lanes());
  for (int lane = 0; lane < code_.lanes(); ++lane)
    lanes[lane] = Place(code_.Int(code_.AtLane(element, lane)), 1);
  return Let(code_, dtype_, code_.lanes(),
             absl::StrCat("(", RegisterType(dtype_, code_.lanes()), ")(",
                          absl::StrJoin(lanes, ", "), ")"));
}

void Scratch::Fill(const Val& scalar) {
  Write(code_.Int(code_.For("v", vectors_)), {Spread(scalar, lanes_), dtype_, lanes_});
  code_.Close();
}

Val ByLanes(Code& code, DType dtype, absl::FunctionRef<Val(const std::string&)> scalar) {
  Scratch lanes(code, dtype, code.lanes());
  const std::string lane = code.ForEachLane();
  lanes.Write(lane, scalar(lane));
  code.Close();
  return lanes.Read("0", code.lanes());
}

}  // namespace weft::compiler
