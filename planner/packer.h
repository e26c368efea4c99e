// Packs buffers of constant size as low as it can in the time given.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"

namespace weft::planner {

// Steps within a buffer's life at which it needs only some of its bytes, or none.
struct Gap {
  int64_t first = 0;  // Both included.
  int64_t last = 0;
  int64_t begin = 0;  // The bytes that it needs, half-open, from its own start.
  int64_t end = 0;
};

// What may be said of a buffer beyond its size and life.
struct Constraint {
  std::optional<int64_t> offset;  // Where it must be.
  std::vector<Gap> gaps;          // They do not overlap.
};

struct PackOptions {
  // A height that is good enough. The search also ends at one that is proved to be the least.
  int64_t capacity = 0;
  std::chrono::duration<double> time_limit = std::chrono::seconds(5);
  // None, or one for each buffer. They cannot be given for buffers that share memory.
  std::vector<Constraint> constraints;
};

// The buffers are of one scope. The result is never above that of placing the largest first, and
// may be above the capacity.
absl::StatusOr<Placement> Pack(const std::vector<Buffer>& buffers, const PackOptions& options);

}  // namespace weft::planner
