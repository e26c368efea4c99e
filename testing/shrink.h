// Makes a failing graph small.
#pragma once

#include "absl/functional/function_ref.h"
#include "weft/ir/graph.h"

namespace weft {

// Ends the graph earlier, and replaces nodes with their operands or with inputs, for as long as
// `fails` still holds.
ir::Graph Shrink(ir::Graph graph, absl::FunctionRef<bool(const ir::Graph&)> fails);

}  // namespace weft
