// Decides whether one kernel can make many trips of a loop, and how.
#pragma once

#include <optional>
#include <vector>

#include "weft/compiler/decisions/group.h"
#include "weft/compiler/target/profile.h"
#include "weft/ir/trips.h"

namespace weft::compiler {

struct TripPlan {
  ir::Graph graph;
  std::vector<bool> stored;  // For each node.
  Group group;               // It has `trips`.
  // A graph expression that is 1 where a trip is so little work that a work-group is sooner done
  // with it than the whole device is with a launch for each step. Otherwise it is 0.
  Expr suits;
  Expr most_trips;  // In one launch, which a GPU's watchdog must not find long.
};

// `body` is simplified. Gives nothing if it has an op that the kernel cannot compute, or more
// tensors than it can take.
std::optional<TripPlan> PlanTrips(const ir::Graph& body, const ir::Trips& trips,
                                  const Profile& profile);

}  // namespace weft::compiler
