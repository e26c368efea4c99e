// Places a step list's activations in the arena and in images.
#pragma once

#include "absl/status/status.h"
#include "weft/planner/planner.h"
#include "weft/program/step_list.h"

namespace weft::compiler {

absl::Status PlanMemory(StepList& list, const Facts& facts, planner::Strategy strategy);

}  // namespace weft::compiler
