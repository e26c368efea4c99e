// Conditions on dims, which are checked before a run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/symbolic/condition.h"
#include "weft/symbolic/evaluator.h"

namespace weft {

// A condition that must hold before a run, and what to tell the user when it does not.
struct Check {
  Condition condition;
  std::string message;
};

// Reports the first check that fails. A check may rely on those before it.
absl::Status RunChecks(absl::Span<const Check> checks, const Bindings& bindings);

}  // namespace weft
