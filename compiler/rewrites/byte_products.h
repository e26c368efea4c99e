// Multiplies 8-bit integers as floats.
#pragma once

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// Where a product of 8-bit integers is only cast to float, multiplies floats. Devices are faster at
// that, and it is exact until a sum passes 2^24, where the cast would round too.
absl::StatusOr<ir::Graph> MultiplyBytesAsFloats(ir::Graph graph);

}  // namespace weft::compiler
