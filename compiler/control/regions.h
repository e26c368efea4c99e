// Cuts a graph with control ops into straight graphs, and instructions that run them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/program/control.h"

namespace weft::compiler {

struct Regions {
  Control control;
  std::vector<ir::Graph> graphs;
};

// A node is computed as late as it can be, so a cut takes only what the control op needs. A region
// knows just the facts that have been checked before it runs. Constants and views are made again
// in each region that reads them. `given` has the sizes that a run knows, but no input's shape has.
absl::StatusOr<Regions> SplitIntoRegions(const ir::Graph& graph,
                                         const std::set<std::string>& given = {});

}  // namespace weft::compiler
