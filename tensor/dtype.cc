#include "weft/tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "weft/tensor/dtype_count.h"

namespace weft {
namespace {

struct Info {
  const char* name;
  const char* short_name;
  char kind;
  int size;
};

constexpr std::array<Info, kDTypeCount> kInfo = {{
    {"bool", "bool", 'b', 1},
    {"int8", "i8", 'i', 1},
    {"uint8", "u8", 'u', 1},
    {"int16", "i16", 'i', 2},
    {"uint16", "u16", 'u', 2},
    {"int32", "i32", 'i', 4},
    {"uint32", "u32", 'u', 4},
    {"int64", "i64", 'i', 8},
    {"uint64", "u64", 'u', 8},
    {"float16", "f16", 'f', 2},
    {"float32", "f32", 'f', 4},
    {"float64", "f64", 'f', 8},
}};

const Info& InfoOf(DType dtype) { return kInfo[static_cast<int>(dtype)]; }

}  // namespace

int SizeOf(DType dtype) { return InfoOf(dtype).size; }
char KindOf(DType dtype) { return InfoOf(dtype).kind; }
absl::string_view Name(DType dtype) { return InfoOf(dtype).name; }
absl::string_view ShortName(DType dtype) { return InfoOf(dtype).short_name; }

std::optional<DType> ParseDType(absl::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (name == kInfo[i].name || name == kInfo[i].short_name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

uint16_t ToHalf(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (magnitude >= 65520) return sign | 0x7c00;
  // Denormals share the least exponent. A mantissa that rounds up to 2048 carries into the
  // exponent.
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const int mantissa = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + mantissa);
}

double FromHalf(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int mantissa = bits & 1023;
  double magnitude =
      std::ldexp(exponent == 0 ? mantissa : mantissa + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) {
    magnitude = mantissa == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace weft
