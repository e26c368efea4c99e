// Elementwise ops. Floats are computed in double, and integers in 64 bits that wrap.
#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/match.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"

namespace weft::ir {
namespace {

// An integer of any dtype. Only division and order depend on whether it is signed.
struct Whole {
  uint64_t bits;
  bool is_signed;

  bool negative() const { return is_signed && static_cast<int64_t>(bits) < 0; }
  uint64_t magnitude() const { return negative() ? -bits : bits; }
  bool operator<(Whole b) const { return negative() != b.negative() ? negative() : bits < b.bits; }
};

uint64_t Divide(Whole a, Whole b) {
  const uint64_t quotient = a.magnitude() / b.magnitude();
  return a.negative() != b.negative() ? -quotient : quotient;
}

uint64_t Power(Whole a, Whole b) {
  if (b.negative() && a.magnitude() != 1) return 0;
  uint64_t result = 1;
  for (uint64_t n = b.bits, base = a.bits; n != 0; n /= 2, base *= base) {
    if (n % 2 == 1) result *= base;
  }
  return result;
}

struct Scalar {
  Op op;
  const char* name;
  int arity;
  const char* kinds;  // The letters of KindOf(DType) that it takes.
  double (*real)(double, double);
  uint64_t (*whole)(Whole, Whole);
};

#define REAL(formula) [](double a, [[maybe_unused]] double b) -> double { return formula; }
#define WHOLE(formula) [](Whole a, [[maybe_unused]] Whole b) -> uint64_t { return formula; }

// In the order of Op.
constexpr Scalar kScalars[] = {
    {Op::kNeg, "neg", 1, "iuf", REAL(-a), WHOLE(-a.bits)},
    {Op::kAbs, "abs", 1, "iuf", REAL(std::abs(a)), WHOLE(a.magnitude())},
    {Op::kExp, "exp", 1, "f", REAL(std::exp(a)), nullptr},
    {Op::kLog, "log", 1, "f", REAL(std::log(a)), nullptr},
    {Op::kSqrt, "sqrt", 1, "f", REAL(std::sqrt(a)), nullptr},
    {Op::kSin, "sin", 1, "f", REAL(std::sin(a)), nullptr},
    {Op::kCos, "cos", 1, "f", REAL(std::cos(a)), nullptr},
    {Op::kTanh, "tanh", 1, "f", REAL(std::tanh(a)), nullptr},
    {Op::kAsin, "asin", 1, "f", REAL(std::asin(a)), nullptr},
    {Op::kAtan, "atan", 1, "f", REAL(std::atan(a)), nullptr},
    {Op::kSinh, "sinh", 1, "f", REAL(std::sinh(a)), nullptr},
    {Op::kAsinh, "asinh", 1, "f", REAL(std::asinh(a)), nullptr},
    {Op::kAtanh, "atanh", 1, "f", REAL(std::atanh(a)), nullptr},
    {Op::kErf, "erf", 1, "f", REAL(std::erf(a)), nullptr},
    {Op::kFloor, "floor", 1, "f", REAL(std::floor(a)), nullptr},
    {Op::kCeil, "ceil", 1, "f", REAL(std::ceil(a)), nullptr},
    {Op::kRound, "round", 1, "f", REAL(std::nearbyint(a)), nullptr},
    {Op::kNot, "not", 1, "b", nullptr, WHOLE(a.bits == 0)},
    {Op::kAdd, "add", 2, "iuf", REAL(a + b), WHOLE(a.bits + b.bits)},
    {Op::kSub, "sub", 2, "iuf", REAL(a - b), WHOLE(a.bits - b.bits)},
    {Op::kMul, "mul", 2, "iuf", REAL(a* b), WHOLE(a.bits* b.bits)},
    {Op::kDiv, "div", 2, "iuf", REAL(a / b), Divide},
    {Op::kRem, "rem", 2, "iuf", REAL(std::fmod(a, b)), WHOLE(a.bits - Divide(a, b) * b.bits)},
    {Op::kPow, "pow", 2, "iuf", REAL(std::pow(a, b)), Power},
    {Op::kMax, "max", 2, "iuf", REAL(a < b || std::isnan(b) ? b : a),
     WHOLE(a < b ? b.bits : a.bits)},
    {Op::kMin, "min", 2, "iuf", REAL(b < a || std::isnan(b) ? b : a),
     WHOLE(b < a ? b.bits : a.bits)},
    {Op::kAnd, "and", 2, "biu", nullptr, WHOLE(a.bits & b.bits)},
    {Op::kOr, "or", 2, "biu", nullptr, WHOLE(a.bits | b.bits)},
    {Op::kXor, "xor", 2, "biu", nullptr, WHOLE(a.bits ^ b.bits)},
    {Op::kEq, "eq", 2, "biuf", REAL(a == b), WHOLE(a.bits == b.bits)},
    {Op::kLt, "lt", 2, "iuf", REAL(a < b), WHOLE(a < b)},
    {Op::kLe, "le", 2, "iuf", REAL(a <= b), WHOLE(!(b < a))},
};

#undef REAL
#undef WHOLE

const Scalar& ScalarOf(Op op) {
  return kScalars[static_cast<int>(op) - static_cast<int>(Op::kNeg)];
}

int64_t ApplyWhole(Op op, DType dtype, int64_t a, int64_t b) {
  const bool is_signed = KindOf(dtype) == 'i';
  return static_cast<int64_t>(ScalarOf(op).whole({static_cast<uint64_t>(a), is_signed},
                                                 {static_cast<uint64_t>(b), is_signed}));
}

absl::StatusOr<Type> InferScalar(Inference& in) {
  const Op op = in.node().op;
  const int last = in.count() - 1;
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, last));
  WEFT_RETURN_IF_ERROR(in.RequireSameShape(0, last));
  Type type = in.type(0);
  if (!absl::StrContains(ScalarOf(op).kinds, KindOf(type.dtype))) {
    return Invalid(Name(op), " does not take ", Name(type.dtype));
  }
  if (op == Op::kEq || op == Op::kLt || op == Op::kLe) type.dtype = DType::kBool;
  return type;
}

absl::Status EvaluateScalar(Evaluation& e) {
  const HostTensor& a = e.operands.front();
  const HostTensor& b = e.operands.back();
  for (int64_t i = 0, n = a.size(); i < n; ++i) {
    if (IsFloat(a.dtype())) {
      e.result.SetDouble(i, ScalarOf(e.node.op).real(a.GetDouble(i), b.GetDouble(i)));
    } else if ((e.node.op == Op::kDiv || e.node.op == Op::kRem) && b.GetInt(i) == 0) {
      return Invalid("an integer is divided by zero");
    } else {
      e.result.SetInt(i, ApplyWhole(e.node.op, a.dtype(), a.GetInt(i), b.GetInt(i)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Type> InferSelect(Inference& in) {
  if (in.type(0).dtype != DType::kBool) {
    return Invalid("the condition is ", Name(in.type(0).dtype), ", not bool");
  }
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(1, 2));
  WEFT_RETURN_IF_ERROR(in.RequireSameShape(0, 1));
  WEFT_RETURN_IF_ERROR(in.RequireSameShape(1, 2));
  return in.type(1);
}

absl::Status EvaluateSelect(Evaluation& e) {
  for (int64_t i = 0, n = e.result.size(); i < n; ++i) {
    e.result.SetFrom(i, e.operands[e.operands[0].GetInt(i) != 0 ? 1 : 2], i);
  }
  return absl::OkStatus();
}

absl::StatusOr<Type> InferCast(Inference& in) {
  return Type{in.node().type.dtype, in.type(0).shape};
}

absl::StatusOr<Type> InferBitcast(Inference& in) {
  const DType from = in.type(0).dtype;
  const DType to = in.node().type.dtype;
  if (SizeOf(from) != SizeOf(to)) return Invalid(Name(from), " and ", Name(to), " differ in size");
  for (const DType dtype : {from, to}) {
    if (dtype == DType::kBool || dtype == DType::kF16)
      return Unsupported("the bits of ", Name(dtype), " cannot be cast");
  }
  return InferCast(in);
}

absl::Status EvaluateBitcast(Evaluation& e) {
  WEFT_ASSIGN_OR_RETURN(e.result, HostTensor::FromBytes(e.result.dtype(), e.result.dims(),
                                                        e.operands[0].shared_bytes()));
  return absl::OkStatus();
}

absl::Status EvaluateCast(Evaluation& e) {
  WEFT_ASSIGN_OR_RETURN(e.result, Convert(e.operands[0], e.result.dtype()));
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> ElementwiseOps() {
  std::vector<OpDef> defs = {
      {Op::kSelect, "select", OpKind::kElementwise, 3, InferSelect, EvaluateSelect},
      {Op::kCast, "cast", OpKind::kElementwise, 1, InferCast, EvaluateCast},
      {Op::kBitcast, "bitcast", OpKind::kElementwise, 1, InferBitcast, EvaluateBitcast}};
  for (const Scalar& s : kScalars) {
    defs.push_back({s.op, s.name, OpKind::kElementwise, s.arity, InferScalar, EvaluateScalar});
  }
  return defs;
}

HostTensor IdentityOf(Op combiner, DType dtype) {
  double value = combiner == Op::kMul ? 1 : 0;
  if (combiner == Op::kMax) value = -std::numeric_limits<double>::infinity();
  if (combiner == Op::kMin) value = std::numeric_limits<double>::infinity();
  return HostTensor::OfDoubles(dtype, {value}).Reshaped({});  // Integers saturate.
}

Accumulator::Accumulator(Op combiner, DType dtype) : combiner_(combiner), dtype_(dtype) {
  const HostTensor identity = IdentityOf(combiner, dtype);
  real_ = identity.GetDouble(0);
  whole_ = identity.GetInt(0);
}

void Accumulator::Add(const HostTensor& tensor, int64_t i) {
  if (IsFloat(dtype_)) {
    real_ = ScalarOf(combiner_).real(real_, tensor.GetDouble(i));
  } else {
    whole_ = ApplyWhole(combiner_, dtype_, whole_, tensor.GetInt(i));
  }
}

void Accumulator::AddProduct(const HostTensor& a, int64_t i, const HostTensor& b, int64_t j) {
  if (IsFloat(dtype_)) {
    real_ += a.GetDouble(i) * b.GetDouble(j);
  } else {
    whole_ = ApplyWhole(Op::kAdd, dtype_, whole_,
                        ApplyWhole(Op::kMul, dtype_, a.GetInt(i), b.GetInt(j)));
  }
}

void Accumulator::Store(HostTensor& tensor, int64_t i) const {
  if (IsFloat(dtype_)) {
    tensor.SetDouble(i, real_);
  } else {
    tensor.SetInt(i, whole_);
  }
}

}  // namespace weft::ir
