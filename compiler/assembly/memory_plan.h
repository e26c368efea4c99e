// Places a program's activations in the arena and in images.
#pragma once

#include "absl/status/status.h"
#include "weft/planner/planner.h"
#include "weft/program/program.h"

namespace weft::compiler {

absl::Status PlanMemory(Program& program, const Facts& facts, planner::Strategy strategy);

}  // namespace weft::compiler
