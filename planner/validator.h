// Checks a placement. It shares no code with the planners.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "weft/planner/plan.h"

namespace weft::planner {

// Names the two buffers of a conflict, or the one that is misaligned, outside its scope, or a view
// that is not where it should be.
absl::Status ValidatePlacement(const std::vector<Buffer>& buffers, const Bindings& dims,
                               const Placement& placement);

}  // namespace weft::planner
