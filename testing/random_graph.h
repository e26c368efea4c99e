// Seeded random graphs, for property tests.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft {

// About `length` steps, over inputs whose dims are n, h and w; the last two are at least 1. The
// results are well conditioned: whatever jumps, as a comparison or a sort does, is given only
// values that every device computes exactly.
absl::StatusOr<ir::Graph> RandomGraph(uint32_t seed, int length, bool control = false);

// Floats are in [-1, 1], and integers in [-3, 3] or, if unsigned, [0, 3].
absl::StatusOr<NamedTensors> RandomInputs(const ir::Graph& graph, const Bindings& dims);

}  // namespace weft
