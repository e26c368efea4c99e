// Element types.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "absl/strings/string_view.h"

namespace weft {

// A bool takes one byte, which is 0 or 1.
enum class DType : uint8_t {
  kBool,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF16,
  kF32,
  kF64
};
// That of a C++ integer or floating-point type.
template <typename T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, bool>)
inline constexpr DType kDTypeOf =
    std::is_floating_point_v<T>
        ? (sizeof(T) == 4 ? DType::kF32 : DType::kF64)
        : static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::kI8 : DType::kU8) +
                             2 * std::countr_zero(sizeof(T)));

// In bytes.
int SizeOf(DType dtype);
// NumPy's letter: 'b', 'i', 'u' or 'f'.
char KindOf(DType dtype);
inline bool IsFloat(DType dtype) { return KindOf(dtype) == 'f'; }
inline bool IsInteger(DType dtype) { return KindOf(dtype) == 'i' || KindOf(dtype) == 'u'; }

// NumPy's name, such as "float32", which is the one that users see.
absl::string_view Name(DType dtype);
// The name in IR text, such as "f32".
absl::string_view ShortName(DType dtype);
// Takes either name.
std::optional<DType> ParseDType(absl::string_view name);

// IEEE half precision, as bits. Rounds to nearest, ties to even.
uint16_t ToHalf(double value);
double FromHalf(uint16_t bits);

}  // namespace weft
