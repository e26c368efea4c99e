// Keeps kernels within the arguments that every device allows them.
#pragma once

#include <vector>

#include "weft/compiler/decisions/fusion.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// None is over 8 bytes, so these fit the 1,024 bytes of OpenCL's full profile.
inline constexpr int kMaxArguments = 128;

// For each kernel that might take more, a node to store, which divides its arguments about evenly
// between two kernels.
std::vector<ir::NodeId> SplitsOfWideKernels(const ir::Graph& graph, const Fusion& fusion);

}  // namespace weft::compiler
