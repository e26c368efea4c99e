#include "weft/compiler/codegen/math_library.h"

#include "absl/strings/str_replace.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {
namespace {

using ir::Op;

// In these, $F is the function's name, $T the operand type and $N its width. None has a branch, and
// the float ones pass NaN on and are within 4e-7 of the true value, relatively.

// x = n*ln(2) + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits. 2^128 is no float, so
// its last factor of 2 comes apart. Results that would be far into the denormals, which are slow,
// become 0.
constexpr const char* kExp = R"(static inline $T $F($T x) {
  x = x < -88.0f ? ($T)(-88.0f) : x;
  x = x > 89.0f ? ($T)(89.0f) : x;
  const $T rounded = x * 1.44269504f + 12582912.0f;
  const $T n = rounded - 12582912.0f;
  const $T r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
  const $T p = 1.0f + r * (1.0f + r * (0.5f + r * (0.166666667f + r * (0.0416666667f +
               r * (0.00833333333f + r * 0.00138888889f)))));
  const $T capped = rounded < 12583039.0f ? rounded : ($T)(12583039.0f);
  const $T y = p * as_$T((as_uint$N(capped) + 127u) << 23);
  return y + y * (rounded - capped);
}
)";

// For a GPU's own instruction, x * log2(e) is rounded, which matters only where the result is tiny.
constexpr const char* kExpOfNegative = R"(static inline $T $F($T x) {
#ifdef NATIVE_EXP
  return x < -87.0f ? ($T)(0.0f) : native_exp2(x * 1.44269504f);
#else
  return exp_$T(x);
#endif
}
)";

// c - a*b, where that is small. The halves of the factors have exact products; fma() would do, but
// some GPUs emulate it.
constexpr const char* kResidual = R"(static inline $T $F($T c, $T a, $T b) {
  const $T a_high = as_$T(as_uint$N(a) & 0xfffff000u), a_low = a - a_high;
  const $T b_high = as_$T(as_uint$N(b) & 0xfffff000u), b_low = b - b_high;
  return (((c - a_high * b_high) - a_high * b_low) - a_low * b_high) - a_low * b_low;
}
)";

// The next two correct the device's result by a step of Newton's method.
constexpr const char* kExactDiv = R"(static inline $T $F($T a, $T b) {
  const $T q = a / b;
  const $T r = a_residual_$T(a, q, b);
  const $T step = r / b;
  return fabs(step) < fabs(q) ? q + step : q;
}
)";

constexpr const char* kExactSqrt = R"(static inline $T $F($T x) {
  const $T q = sqrt(x);
  const $T r = 0.5f * a_residual_$T(x, q, q);
  const $T step = r / q;
  return fabs(step) < q ? q + step : q;
}
)";

// x = 2^e * (1 + f), and log(1 + f) = f - f*f/2 + s * (f*f/2 + series), where s = f / (2 + f). The
// large terms are added without error, so the result is nearly always the nearest float.
constexpr const char* kExactLog = R"(static inline $T $F($T x) {
  const int$N power = (as_int$N(fabs(x)) - 0x3f3504f3) >> 23;
  const $T e = convert_$T(power);
  const $T f = as_$T(as_uint$N(x) - (as_uint$N(power) << 23)) - 1.0f;
  const $T s = f / (2.0f + f);
  const $T z = s * s;
  const $T series = z * (0.666666667f + z * (0.4f + z * (0.285714286f + z * (0.222222222f +
                    z * 0.181818182f))));
  const $T square = 0.5f * f * f;
  const $T tail = (s * (square + series) - e * 2.12194440e-4f) - square;
  const $T head = e * 0.693359375f + f;
  const $T y = head + (((e * 0.693359375f - head) + f) + tail);
  return x >= FLT_MIN && x <= FLT_MAX ? y : log(x);
}
)";

// Square roots, and whole powers of whole numbers.
constexpr const char* kExactPow = R"(static inline $T $F($T x, $T y) {
  const uint$N bits = convert_uint$N_sat(fabs(y));
  $T product = 1.0f, base = x;
  for (uint bit = 1; bit < 128; bit *= 2, base *= base) {
    product = (bits & bit) != 0 ? product * base : product;
  }
  const $T whole = y < 0.0f ? exact_div_$T(1.0f, product) : product;
  const $T general = y == 0.5f && x > 0.0f ? exact_sqrt_$T(x) : pow(x, y);
  return x == rint(x) && y == rint(y) && bits < 128 && fabs(product) <= FLT_MAX ? whole : general;
}
)";

// |x| = 2^e * m, and the result is 2^(y*e + y*log2(m)), whose first product is taken exactly. That
// is within 1e-6 for a small y. The driver's own function, which is slow, takes the other cases.
constexpr const char* kRealPow = R"(static inline $T $F($T x, $T y) {
  const $T size = fabs(x);
  const int$N power = (as_int$N(size) - 0x3f3504f3) >> 23;
  const $T e = convert_$T(power);
  const $T m = as_$T(as_uint$N(size) - (as_uint$N(power) << 23));
  const $T s = (m - 1.0f) / (m + 1.0f);
  const $T z = s * s;
  const $T log_m = s * (2.88539008f + z * (0.961796694f + z * (0.577078016f + z * (0.412198583f +
                   z * 0.320598898f))));
  const $T y_high = as_$T(as_uint$N(y) & 0xfffff000u);
  const $T rest = (y - y_high) * e + y * log_m;
  const $T rounded = (y_high * e + rest) + 12582912.0f;
  const $T n = rounded - 12582912.0f;
  const $T r = ((y_high * e - n) + rest) * 0.693147181f;
  const $T p = 1.0f + r * (1.0f + r * (0.5f + r * (0.166666667f + r * (0.0416666667f +
               r * (0.00833333333f + r * (0.00138888889f + r * 1.98412698e-4f))))));
  const $T whole = y + 12582912.0f;
  const uint$N sign = as_uint$N(x) & (as_uint$N(whole) << 31);
  const $T value = p * as_$T(((as_uint$N(rounded) + 127u) << 23) | sign);
  const int$N is_zero = as_uint$N(x) == 0u && y > 0.0f;
  const int$N is_easy = is_zero || (size >= FLT_MIN && size <= FLT_MAX && fabs(y) <= 8.0f &&
                        fabs(n) <= 125.0f && (x > 0.0f || y == whole - 12582912.0f));
  const $T easy = is_zero ? x : value;
  return all(is_easy ? (int$N)(-1) : (int$N)(0)) ? easy : (is_easy ? easy : pow(x, y));
}
)";

// Adding 2^13 times the power of two below x leaves x the 11 bits of a half.
constexpr const char* kRoundToHalf = R"(static inline $T $F($T x) {
  const $T size = fabs(x);
  const $T shift = as_$T(clamp(as_uint$N(size) & 0x7f800000u, 0x38800000u, 0x47000000u) + 0x06800000u);
  return copysign(size >= 65520.0f ? ($T)(INFINITY) : (size + shift) - shift, x);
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

// On a CPU, dividing by 0, or the least integer by -1, kills the process. The first is a fault that
// the caller reports.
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
    if (op == Op::kPow) return kRealPow;
    if (op == Op::kTanh) return kTanh;
  } else if (IsInteger(dtype)) {
    if (op == Op::kDiv) return kDiv;
    if (op == Op::kRem) return kRem;
    if (op == Op::kPow) return kPow;
  }
  return nullptr;
}

std::string Define(Code& code, absl::string_view stem, const char* source, DType dtype, int lanes) {
  const std::string type = RegisterType(dtype, lanes);
  std::string name = absl::StrCat(stem, "_", type);
  code.Define(name,
              absl::StrReplaceAll(source, {{"$F", name}, {"$T", type}, {"$N", Width(lanes)}}));
  return name;
}

// The prelude is in the order of the names, and each of these calls only earlier ones.
std::string ExactFunction(Code& code, Op op, int lanes) {
  const auto define = [&](const char* stem, const char* source) {
    return Define(code, stem, source, DType::kF32, lanes);
  };
  if (op == Op::kLog) return define("exact_log", kExactLog);
  if (op != Op::kDiv && op != Op::kSqrt && op != Op::kPow) return "";
  define("a_residual", kResidual);
  if (op == Op::kDiv) return define("exact_div", kExactDiv);
  if (op == Op::kSqrt) return define("exact_sqrt", kExactSqrt);
  define("exact_div", kExactDiv);
  define("exact_sqrt", kExactSqrt);
  return define("exact_whole_pow", kExactPow);
}

}  // namespace

std::string LibraryFunction(Code& code, Op op, DType dtype, int lanes, bool exact) {
  if (exact && (dtype == DType::kF32 || dtype == DType::kF16)) {
    if (std::string name = ExactFunction(code, op, lanes); !name.empty()) return name;
  }
  const char* source = Source(op, dtype);
  return source == nullptr ? "" : Define(code, Name(op), source, dtype, lanes);
}

std::string ExpOfNegativeFunction(Code& code, int lanes) {
  Define(code, "exp", kExp, DType::kF32, lanes);
  return Define(code, "exp_of_negative", kExpOfNegative, DType::kF32, lanes);
}

std::string RoundToHalfFunction(Code& code, int lanes) {
  return Define(code, "round_to_half", kRoundToHalf, DType::kF32, lanes);
}

}  // namespace weft::compiler
