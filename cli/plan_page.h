// A self-contained web page that draws a program's memory under each strategy, at any dims.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/program/program.h"

namespace weft::cli {

// The sliders start at `dims`, or at middling values for the dims that it lacks.
absl::StatusOr<std::string> PlanPage(const Program& program, const std::string& title,
                                     const Bindings& dims);

}  // namespace weft::cli
