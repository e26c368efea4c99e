// Seeded random graphs, for comparing one way of running them with another.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft {

// About `length` steps on float tensors whose dims are "n", "h" and "w", each at least 1. Every
// step is continuous and well conditioned, so that two right answers agree within rounding.
absl::StatusOr<ir::Graph> RandomGraph(uint32_t seed, int length);

}  // namespace weft
