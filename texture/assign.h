// Decides, for each tensor and each kernel that reads it, between a buffer and a texture.
//
// A producer writes a texture if it can and all of its consumers can read one. Otherwise it writes
// a buffer, and the consumers that can read a texture share one copy. Inputs, results and scalars
// are buffers. Constants are packed for each reader at compile time, and need no copy.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "weft/ir/graph.h"
#include "weft/texture/scope.h"

namespace weft::texture {

struct Limits {
  int64_t max_side = 8192;  // In texels.
  int max_reads = 8;        // Images that one kernel may read.
  // The float32 weights of a convolution stay in a buffer unless the kernel has an extent of 1.
  bool window_weights_in_buffers = false;
};

struct Read {
  ir::NodeId tensor = 0;
  bool can_be_texture = true;
  // These are for a constant: the axis to pack, whether it is stored as halves, and the window if
  // it is the weights of a convolution.
  int axis = 0;
  bool half = false;
  Dims window;
};

struct Kernel {
  ir::NodeId result = 0;
  bool can_write_texture = true;
  std::vector<Read> reads;  // Of distinct tensors, those that gain most from a texture first.
};

struct Choice {
  Packing packing;
  std::string why_not;  // For a buffer.
};

struct Copy {
  ir::NodeId tensor;
  Packing packing;
  int before;  // The first kernel that reads it.
};

struct Assignment {
  std::map<ir::NodeId, Choice> homes;      // Of inputs and kernels' results.
  std::vector<std::vector<Choice>> reads;  // For each read of each kernel.
  std::vector<Copy> copies;                // In order. That of an input is its packing.
  // When the dynamic images are within the limits. At other dims the graph must run on buffers.
  std::vector<Condition> fits;
};

// `kernels` are in the order that they run. `axes` gives the axis to pack for each node. A tensor
// whose axis is missing or out of range stays a buffer, and its `why_not` says so.
Assignment AssignScopes(const ir::Graph& graph, const std::vector<Kernel>& kernels,
                        const std::vector<int>& axes, const Limits& limits);

}  // namespace weft::texture
