// Shows that linear constraints have no solution in integers.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace weft {

// constant + the sum of coefficients[i] * x[i] is at least 0, or is 0.
struct Constraint {
  absl::InlinedVector<int64_t, 16> coefficients;  // Those past the end are 0.
  int64_t constant = 0;
  bool is_equality = false;
};

// False if there is a solution, or if that is not settled before `budget` runs out. Each
// constraint that is worked on takes one from it.
bool IsInfeasible(std::vector<Constraint> constraints, int& budget);

}  // namespace weft
