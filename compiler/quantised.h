// Quantised weights, which stay as integers in device memory and are widened as kernels load them.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/layout.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// For each node, whether it is a few elementwise ops and views on constants, one of them quantised.
// No such node is stored for a product or a gather.
std::vector<bool> FindQuantisedWeights(const ir::Graph& graph);

// Cuts the constants behind the quantised weights of products into panels of their columns.
void LayOutQuantisedWeights(const ir::Graph& graph, int64_t panel, std::vector<Layout>& layouts);

// Where a product of 8-bit integers is only cast to float, multiplies floats. Devices are faster at
// that, and it is exact until a sum passes 2^24, where the cast would round too.
absl::StatusOr<ir::Graph> MultiplyBytesAsFloats(ir::Graph graph);

}  // namespace weft::compiler
