// Quantised weights, which stay as integers in device memory and are widened as kernels load them.
#pragma once

#include <vector>

#include "weft/compiler/decisions/layout.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// For each node, whether it is a few elementwise ops and views on constants, one of them quantised.
// No such node is stored for a product or a gather.
std::vector<bool> FindQuantisedWeights(const ir::Graph& graph);

// Cuts the constants behind the quantised weights of products into panels of their columns.
void LayOutQuantisedWeights(const ir::Graph& graph, int64_t panel, std::vector<Layout>& layouts);

}  // namespace weft::compiler
