// Finds the conditions that the host can work out for itself.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

struct HostValue {
  ir::NodeId source = 0;  // An integer or a bool, of one element.
  Expr value;             // Over the symbol that stands for it.
};

// For a node of one element that only compares one given element with constants, as a model's test
// of an input such as a sampling rate does. A launch and a wait take far longer than that.
std::optional<HostValue> FindHostValue(const ir::Graph& graph, ir::NodeId id, const Expr& symbol,
                                       absl::FunctionRef<bool(ir::NodeId)> is_given);

}  // namespace weft::compiler
