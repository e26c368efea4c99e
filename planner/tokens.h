// The tokens strategy: one walk in program order, in which freed blocks serve later requests.
#pragma once

#include <vector>

#include "weft/planner/plan.h"

namespace weft::planner {

// A constant request of s bytes takes the smallest free block in [s, 16s]; failing that it enlarges
// the largest in [s/16, s). A symbolic one takes the earliest released block of equal size. Bounded
// dims count at their maximum, and blocks are pooled by scope and dtype.
Plan PlanTokens(const std::vector<Buffer>& buffers, const Facts& facts);

}  // namespace weft::planner
