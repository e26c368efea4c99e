// Plans memory once, for every value of the dims.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"
#include "weft/planner/problem.h"

namespace weft::planner {

enum class Strategy : uint8_t {
  kArena,   // Offsets in one range, across dtypes and sizes. It pays for the shape at hand.
  kTokens,  // Whole blocks are reused, by TVM's rules. A bounded dim costs its maximum.
  kNone,    // Nothing is reused, or written in place; for debugging.
};

// The same problem always gives the same plan.
absl::StatusOr<Plan> MakePlan(const Problem& problem, Strategy strategy = Strategy::kArena);

// The most bytes that are live at one step, summed over scopes: no plan is lower. What is
// shared, as a view or in place, counts once.
absl::StatusOr<int64_t> PeakLiveBytes(const std::vector<Buffer>& buffers, const Bindings& dims);

}  // namespace weft::planner
