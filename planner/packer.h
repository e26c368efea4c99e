// Packs buffers of constant size as low as it can in the time given.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"

namespace weft::planner {

struct PackOptions {
  // A height that is good enough. The search also ends at one that is proved to be the least.
  int64_t capacity = 0;
  std::chrono::duration<double> time_limit = std::chrono::seconds(5);
};

// The buffers are of one scope. The result is never above that of placing the largest first, and
// may be above the capacity.
absl::StatusOr<Placement> Pack(const std::vector<Buffer>& buffers, const PackOptions& options);

}  // namespace weft::planner
