// The body of a loop that needs nothing of the host between its trips.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "weft/ir/graph.h"
#include "weft/ir/trips.h"

namespace weft::compiler {

struct StraightBody {
  ir::Graph graph;  // Simplified.
  ir::Trips trips;
  std::vector<Check> checks;  // To be made before it. They are the same for every trip.
};

// `facts` and `symbols` are those of the place where `loop` stands, with its counter. Gives nothing
// if a shape or a check changes between trips, or the body has a control op other than one that
// reads whether to go on.
std::optional<StraightBody> Straighten(const ir::Node& loop, Facts facts,
                                       std::set<std::string> symbols);

}  // namespace weft::compiler
