// A self-contained web page that draws where buffers lie.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/packer.h"
#include "weft/planner/problem.h"

namespace weft::planner {

// Draws each strategy's plan, with a slider for each dim. The sliders start at `dims`, or at
// middling values for the dims that it lacks.
absl::StatusOr<std::string> PlanPage(const Problem& problem, const std::string& title,
                                     const Bindings& dims = {});

// Draws what Pack has made of `buffers` under `constraints`.
absl::StatusOr<std::string> PlacementPage(const std::vector<Buffer>& buffers,
                                          const Placement& placement, const std::string& title,
                                          const std::vector<Constraint>& constraints = {});

}  // namespace weft::planner
