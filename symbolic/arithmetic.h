// The integer operations behind expressions, on plain numbers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/symbolic/range.h"

namespace weft {

inline bool CanDivide(int64_t a, int64_t b) { return b != 0 && (a != kInt64Min || b != -1); }

// These two require CanDivide(a, b).
inline int64_t FloorDivInt(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
inline int64_t ModInt(int64_t a, int64_t b) {
  return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

// For a >= 0 and multiple > 0.
inline int64_t RoundUp(int64_t a, int64_t multiple) {
  return (a + multiple - 1) / multiple * multiple;
}

inline uint64_t MixHash(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
  return hash ^ (hash >> 29);
}

inline int64_t BcastInt(int64_t a, int64_t b) {
  if (a == 1) return b;
  return b == 1 ? a : std::max(a, b);
}

}  // namespace weft
