// The whole pass: a graph and what a backend can do go in; the scope of every tensor, and the graph
// with its copies, come out. assign.h has the rules.
#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/texture/assign.h"

namespace weft::texture {

// Every member has a default.
struct Capabilities {
  Limits limits;
  // Whether a node is computed within each kernel that reads it, and is never stored. An output is
  // stored regardless. By default broadcasts, iotas and dims are, and any other op is a kernel.
  std::function<bool(ir::NodeId)> is_fused;
  // By default, all can but a scatter, a sort and the data of a gather.
  std::function<bool(ir::NodeId, int operand)> can_read_texture;
  // A kernel can if all of its nodes can. By default, all can but a scatter, a sort and a scan.
  std::function<bool(ir::NodeId)> can_write_texture;
  // For a backend that has formed its kernels: these, in the order that they run, take the place of
  // the three functions.
  std::vector<Kernel> kernels;
};

// Each node has one scope. So a constant is repeated for each way that it is packed, and a fused
// node for each kernel that computes it.
struct Annotation {
  struct Tensor {
    ir::NodeId source = 0;  // The node of the given graph that has the same value.
    bool is_stored = true;
    Choice scope;
  };
  struct Step {
    ir::NodeId result = 0;
    std::vector<ir::NodeId> reads;
    bool is_copy = false;  // Its node is a reshape to the shape that its operand has.
  };

  ir::Graph graph;              // It has the inputs and gives the outputs of the given one.
  std::vector<Tensor> tensors;  // For each of its nodes.
  std::vector<Step> steps;      // The kernels and the copies, in order.
  std::vector<Condition> fits;  // As in Assignment.
};

// The graph has no control ops. A convolution's or a pooling's tensors, and those linked to them,
// are packed along their channels; any other along its last axis.
absl::StatusOr<Annotation> AnnotateScopes(const ir::Graph& graph,
                                          const Capabilities& capabilities = {});

}  // namespace weft::texture
