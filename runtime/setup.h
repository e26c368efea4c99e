// Computes the weights that a program has no bytes for.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "weft/runtime/loaded_steps.h"

namespace weft {

// `setup` is the program's, whose kernels have been built. Only its outputs stay on the device.
absl::StatusOr<std::vector<DeviceTensor>> RunSetup(const LoadedSteps::Shared& shared,
                                                   StepList& setup);

}  // namespace weft
