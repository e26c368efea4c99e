#include "weft/symbolic/range_arithmetic.h"

#include <algorithm>

#include "weft/symbolic/arithmetic.h"

namespace weft {
namespace {

bool IsInfinite(int64_t x) { return x == kInt64Min || x == kInt64Max; }

// A lower bound that saturated upwards is still only a lower bound, and likewise for an upper one.
Range Finish(int64_t min, int64_t max) {
  return {std::min(min, kInt64Max - 1), std::max(max, kInt64Min + 1)};
}

int64_t Add(int64_t a, int64_t b, int64_t unbounded) {
  int64_t sum = 0;
  if (a == unbounded || b == unbounded) return unbounded;
  if (__builtin_add_overflow(a, b, &sum)) return a < 0 ? kInt64Min : kInt64Max;
  return sum;
}

int64_t Multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a == 0 || b == 0) return 0;
  if (IsInfinite(a) || IsInfinite(b) || __builtin_mul_overflow(a, b, &product)) {
    return (a < 0) != (b < 0) ? kInt64Min : kInt64Max;
  }
  return product;
}

}  // namespace

Range operator+(Range a, Range b) {
  return Finish(Add(a.min, b.min, kInt64Min), Add(a.max, b.max, kInt64Max));
}

Range operator*(Range a, Range b) {
  const auto [min, max] = std::minmax({Multiply(a.min, b.min), Multiply(a.min, b.max),
                                       Multiply(a.max, b.min), Multiply(a.max, b.max)});
  return Finish(min, max);
}

Range FloorDivRange(Range a, Range b) {
  if (b.min < 0 || b.max < 1) return {};
  b.min = std::max<int64_t>(b.min, 1);  // Division by zero has no result to contain.
  return {a.min == kInt64Min ? kInt64Min : FloorDivInt(a.min, a.min < 0 ? b.min : b.max),
          a.max == kInt64Max ? kInt64Max : FloorDivInt(a.max, a.max < 0 ? b.max : b.min)};
}

Range ModRange(Range a, Range b) {
  if (b.min < 0 || b.max < 1) return {};
  const int64_t max = b.max == kInt64Max ? kInt64Max : b.max - 1;
  return {0, a.min >= 0 ? std::min(max, a.max) : max};
}

Range Intersect(Range a, Range b) { return {std::max(a.min, b.min), std::min(a.max, b.max)}; }

}  // namespace weft
