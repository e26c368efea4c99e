// The arena strategy: every buffer is a block, and the orders are searched for at sampled dims.
#pragma once

#include <vector>

#include "weft/planner/plan.h"

namespace weft::planner {

Plan PlanArena(const std::vector<Buffer>& buffers, const Facts& facts);

}  // namespace weft::planner
