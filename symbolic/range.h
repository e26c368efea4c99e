// A range of integers.
#pragma once

#include <cstdint>

namespace weft {

inline constexpr int64_t kInt64Min = INT64_MIN;
inline constexpr int64_t kInt64Max = INT64_MAX;

// The integers from `min` to `max`, both included. The extremes of int64_t stand for "no bound".
struct Range {
  int64_t min = kInt64Min;
  int64_t max = kInt64Max;

  static Range AtLeast(int64_t min) { return {min, kInt64Max}; }
  static Range Exactly(int64_t value) { return {value, value}; }

  bool Contains(int64_t value) const { return min <= value && value <= max; }
  bool operator==(const Range&) const = default;
};

}  // namespace weft
