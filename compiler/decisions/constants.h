// Finds the constants that folding has left, and that every run would otherwise compute again.
#pragma once

#include <vector>

#include "weft/ir/graph.h"

namespace weft::compiler {

// In the graph's order. They depend on no input and no dim, and would take a launch of their own or
// a slow function. What a kernel makes as cheaply as it would load it, such as a range, a mask or
// quantised weights, is not among them. `graph` has no dead code.
std::vector<ir::NodeId> CostlyConstants(const ir::Graph& graph);

}  // namespace weft::compiler
