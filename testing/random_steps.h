// The operations that random graphs are made of. Each returns a function of `x`, with random
// attributes.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "weft/ir/builder.h"

namespace weft {

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  int64_t Below(int64_t n) { return static_cast<int64_t>(random_() % n); }
  bool Flip() { return Below(2) == 0; }
  template <typename T = int64_t>
  T OneOf(const std::vector<T>& choices) {
    return choices[Below(std::ssize(choices))];
  }
  // One or two of those of `x`.
  Dims Axes(ir::Value x) {
    const Dims two = {Below(x.rank()), Below(x.rank())};
    return two[0] == two[1] || Flip() ? Dims{two[0]} : two;
  }

 private:
  std::mt19937 random_;
};

// In these, `other` has the type of `x`.

// Moves elements of any dtype about.
ir::Value RandomView(Dice& dice, ir::Value x, ir::Value other);
// Of float32, and continuous, with a slope that is never steep.
ir::Value RandomSmoothStep(Dice& dice, ir::Value x, ir::Value other);
// Of integers, to integers that may have another dtype.
ir::Value RandomExactStep(Dice& dice, ir::Value x, ir::Value other);

}  // namespace weft
