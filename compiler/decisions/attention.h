// Finds attention among the primitives: a product, any elementwise ops on its scores, a softmax
// along the last axis, and a product with the result.
#pragma once

#include <vector>

#include "weft/ir/graph.h"

namespace weft::compiler {

struct Attention {
  // Which queries give zeros, where the softmax alone would give NaN.
  enum class Zeros : uint8_t {
    kNone,
    kEmptyRows,  // Those with no key to attend to.
    kAnyNaN,     // Those with a NaN among their logits too.
  };
  ir::NodeId scores;  // The product of the queries and the keys.
  ir::NodeId logits;  // What the softmax takes.
  ir::NodeId result;  // The product of the attention weights and the values.
  Zeros zeros = Zeros::kNone;
  // From the scores to the weights. Nothing else reads these.
  std::vector<ir::NodeId> inner;
  // Whether the logits are the scores, scaled, with something added or put in their place. The
  // logit of a score of 0 then tells whether a key is masked.
  bool masked = false;
};

// Only those whose heads have static sizes, of up to 4,096.
std::vector<Attention> FindAttention(const ir::Graph& graph);

}  // namespace weft::compiler
