// Calls one graph from another, by copying its nodes.
#pragma once

#include <vector>

#include "weft/ir/builder.h"

namespace weft::ir {

// The callee's symbols take the dims of `inputs`, and its checks are required. Returns its outputs.
std::vector<Value> Inline(Builder& builder, const Graph& callee, const std::vector<Value>& inputs);

}  // namespace weft::ir
