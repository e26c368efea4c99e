// Which axis of each tensor is packed into texels.
#pragma once

#include <vector>

#include "weft/ir/graph.h"

namespace weft::texture {

// For each node, whether it is linked, by ops that keep their axes, to a convolution or a pooling.
// Axis 1 of such a tensor is its channels.
std::vector<bool> HasChannels(const ir::Graph& graph);

// For each node, its channels or else its last axis; -1 for a scalar.
std::vector<int> PackedAxes(const ir::Graph& graph);

}  // namespace weft::texture
