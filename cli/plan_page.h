// The plan page of a program: its own plan and its images, beside the other strategies' plans.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "weft/program/program.h"

namespace weft::cli {

// The sliders start at `dims`, or at middling values for the dims that it lacks. At each setting,
// the page has the steps that run on a device whose images have sides of up to `max_side`.
absl::StatusOr<std::string> PlanPage(const Program& program, const std::string& title,
                                     const Bindings& dims, int64_t max_side);

}  // namespace weft::cli
