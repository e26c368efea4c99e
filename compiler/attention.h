// Finds attention among the primitives: a product, any elementwise ops on its scores, a softmax
// along the last axis, and a product with the result.
#pragma once

#include <vector>

#include "weft/ir/graph.h"

namespace weft::compiler {

struct Attention {
  ir::NodeId scores;  // Queries by keys.
  ir::NodeId logits;  // What the softmax takes.
  ir::NodeId result;  // Shares by values.
  // Whether a row with no key to attend to gives zeros, and not NaN.
  bool empty_rows_are_zero = false;
  // From the scores to the shares. Nothing else reads these.
  std::vector<ir::NodeId> inner;
};

// Only those whose heads have static sizes that a work-item can hold.
std::vector<Attention> FindAttention(const ir::Graph& graph);

}  // namespace weft::compiler
