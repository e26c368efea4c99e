// The kernels of a graph: which nodes each computes, and what it reads.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "weft/texture/annotate.h"

namespace weft::texture {

// Those that the functions of `capabilities` describe, less any that no output needs.
std::vector<Kernel> FindKernels(const ir::Graph& graph, const Capabilities& capabilities,
                                const std::vector<int>& axes);

// Fails unless each kernel stores a node of its own, and reads only what is stored before it.
absl::Status CheckKernels(const ir::Graph& graph, const std::vector<Kernel>& kernels);

// "node 3 (\"relu\")"
std::string NameOf(const ir::Graph& graph, ir::NodeId id);

}  // namespace weft::texture
