// Cuts a graph with control ops into straight graphs, and instructions that run them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/ir/trips.h"
#include "weft/program/control.h"

namespace weft::compiler {

struct Regions {
  Control control;
  std::vector<ir::Graph> graphs;
  std::map<size_t, ir::Trips> trips;  // Of the graphs that make many trips of a loop in one run.
};

// In expressions over the symbols that are known before the loop.
struct TripsAtOnce {
  Expr suits = 0;  // 1 where one run of the body is to make many trips, and else 0.
  Expr most;
};
// Gets a simplified body.
using TripJudge = absl::FunctionRef<TripsAtOnce(const ir::Graph& body, const ir::Trips& trips)>;
inline TripsAtOnce OneTripAtATime(const ir::Graph&, const ir::Trips&) { return {}; }

// A node is computed as late as it can be, so a cut takes only what the control op needs. A region
// knows just the facts that have been checked before it runs. Constants and views are made again
// in each region that reads them. `given` has the sizes that a run knows, but no input's shape has.
absl::StatusOr<Regions> SplitIntoRegions(const ir::Graph& graph,
                                         const std::set<std::string>& given = {},
                                         TripJudge judge = OneTripAtATime);

}  // namespace weft::compiler
