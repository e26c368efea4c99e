// Decides which tensors are stored. Every other node is computed inside the kernels that read it.
#pragma once

#include <vector>

#include "weft/compiler/decisions/group.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

struct Fusion {
  std::vector<bool> stored;   // For each node: inputs, roots, and constants that are not uniform.
  std::vector<Group> groups;  // In an order that they can run in.
};

// `graph` has no dead code.
Fusion Fuse(const ir::Graph& graph, const std::vector<bool>& quantised);

// A reduction, scan, window, product, scatter or sort.
bool IsAnchor(ir::Op op);
// An elementwise op that takes many instructions.
bool IsSlow(ir::Op op);

}  // namespace weft::compiler
