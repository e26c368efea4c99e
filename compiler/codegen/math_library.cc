#include "weft/compiler/codegen/math_library.h"

#include "absl/strings/str_replace.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {
namespace {

using ir::Op;

// In these, $F is the function's name, $T the operand type and $N its width. None has a branch, and
// the float ones pass NaN on and are within 4e-7 of the true value, relatively.

// x = n*ln(2) + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits. Results below 2e-38
// become 0, since denormals are slow.
constexpr const char* kExp = R"(static inline $T $F($T x) {
  x = x < -87.5f ? ($T)(-87.5f) : x;
  x = x > 89.0f ? ($T)(89.0f) : x;
  const $T rounded = x * 1.44269504f + 12582912.0f;
  const $T n = rounded - 12582912.0f;
  const $T r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
  const $T twice = 2.0f + r * (2.0f + r * (1.0f + r * (0.333333333f + r * (0.0833333333f +
                   r * (0.0166666667f + r * 0.00277777778f)))));
  return twice * as_$T((as_uint$N(rounded) + 126u) << 23);
}
)";

// Odd rational functions, fitted for the least greatest relative error up to where the result is 1.
constexpr const char* kErf = R"(static inline $T $F($T x) {
  const $T z = x * x;
  const $T p = 1.12837911f + z * (0.189667523f + z * (0.0526681766f + z * (0.00373837631f +
               z * (0.000285062997f + z * 2.06646951e-6f))));
  const $T q = 1.0f + z * (0.501421213f + z * (0.113819249f + z * (0.0149143375f +
               z * (0.00115738367f + z * 3.82700237e-5f))));
  const $T sign = x < 0.0f ? ($T)(-1.0f) : ($T)(1.0f);
  return z > 15.21f ? sign : x * p / q;
}
)";

constexpr const char* kTanh = R"(static inline $T $F($T x) {
  const $T z = x * x;
  const $T p = 1.0f + z * (0.133810267f + z * (0.00349558983f + z * (2.06091063e-5f +
               z * 1.33546925e-8f)));
  const $T q = 1.0f + z * (0.467143416f + z * (0.0258769877f + z * (0.000328563736f +
               z * 7.77657135e-7f)));
  const $T sign = x < 0.0f ? ($T)(-1.0f) : ($T)(1.0f);
  const $T y = x * p / q;
  return z > 81.0f || y * y > 1.0f ? sign : y;
}
)";

// On a CPU, dividing by 0, or the least integer by -1, kills the process.
constexpr const char* kDiv = R"(static inline $T $F($T a, $T b) {
  const $T zero = ($T)(0), one = ($T)(1);
  const $T quotient = a / (b == zero || (b < zero && b == -one) ? one : b);
  return b == zero ? zero : b < zero && b == -one ? -a : quotient;
}
)";

constexpr const char* kRem = R"(static inline $T $F($T a, $T b) {
  const $T zero = ($T)(0), one = ($T)(1);
  return a % (b == zero || (b < zero && b == -one) ? one : b);
}
)";

constexpr const char* kPow = R"(static inline $T $F($T a, $T b) {
  const $T zero = ($T)(0), one = ($T)(1);
  ulong$N result = 1, base = convert_ulong$N(a), bits = convert_ulong$N(b);
  for (int i = 0; i < 64; ++i, base *= base, bits >>= 1) {
    result *= (bits & 1ul) * (base - 1ul) + 1ul;
  }
  return b < zero && a != one && a != -one ? zero : convert_$T(result);
}
)";

const char* Source(Op op, DType dtype) {
  if (dtype == DType::kF32 || dtype == DType::kF16) {
    if (op == Op::kExp) return kExp;
    if (op == Op::kErf) return kErf;
    if (op == Op::kTanh) return kTanh;
  } else if (IsInteger(dtype)) {
    if (op == Op::kDiv) return kDiv;
    if (op == Op::kRem) return kRem;
    if (op == Op::kPow) return kPow;
  }
  return nullptr;
}

}  // namespace

std::string LibraryFunction(Code& code, Op op, DType dtype, int lanes) {
  const char* source = Source(op, dtype);
  if (source == nullptr) return "";
  const std::string type = RegisterType(dtype, lanes);
  std::string name = absl::StrCat(Name(op), "_", type);
  code.Define(name,
              absl::StrReplaceAll(source, {{"$F", name}, {"$T", type}, {"$N", Width(lanes)}}));
  return name;
}

}  // namespace weft::compiler
