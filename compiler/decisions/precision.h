// The one analysis of what tolerates rounding. Half storage, Winograd's algorithm and a device's
// own division each trade exactness for speed, and all go by it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "weft/ir/graph.h"
#include "weft/program/control.h"

namespace weft::compiler {

// Sets each node's `rounding`, from what its readers need (needs.h) and how large it may be
// (magnitudes.h). `regions` are simplified, and no rewrite has merged their nodes yet. Both are
// followed from one region to another through `control`, which may be empty.
//
// Nothing is a half without `fp16`, and neither are the operands and results of the layers whose
// names match one of the `keep` patterns: a shell glob, or a part of a name.
void AnalyseRounding(std::vector<ir::Graph>& regions, const Control& control, bool fp16,
                     const std::vector<std::string>& keep);

// For each node, whether it is narrowed if it is stored. Results keep their dtype.
std::vector<bool> StoredAsHalves(const ir::Graph& graph);

// A pattern that matches no node is a mistake.
absl::Status CheckPatterns(const ir::Graph& graph, const std::vector<std::string>& keep);

}  // namespace weft::compiler
