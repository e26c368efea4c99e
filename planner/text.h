// The text form of a plan, for saving it in one process and loading it in another:
//
//     plan 1
//     block "a": 8*n, steps 0 1, alignment 64, scope 0, dtype 0
//     buffer in 0
//     buffer in 0 at 4*n
//     order 0
//     end
//
// The first line has the version of the form. A buffer that is `bounded` is followed by its name
// and size, and a check is `require`, a condition, a comma and a message.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/planner/plan.h"

namespace weft::planner {

std::string ToString(const Plan& plan);

// The result places as the plan that was printed does, and Placer accepts it.
absl::StatusOr<Plan> ParsePlan(absl::string_view text);

}  // namespace weft::planner
