// Decides which float32 tensors are stored as halves.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// For each node, whether it is narrowed if it is stored. These stay float32: inputs and results,
// sums and what feeds them, scalars, masks, functions of positions, small constants, constants
// outside the range of a half, and the operands and results of layers whose names match one of the
// `keep` patterns. A pattern is a shell glob or a part of a name; one that matches nothing is an
// error.
std::vector<bool> ChooseHalves(const ir::Graph& graph, const std::vector<std::string>& keep);

// A pattern that matches no node is a mistake.
absl::Status CheckPatterns(const ir::Graph& graph, const std::vector<std::string>& keep);

}  // namespace weft::compiler
