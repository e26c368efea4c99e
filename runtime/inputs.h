// Matches tensors to a program's inputs.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/program/program.h"
#include "weft/runtime/device_tensor.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// In the program's order. Errors name an input that is unknown or missing.
absl::StatusOr<std::vector<AnyTensor>> OrderInputs(const Program& program,
                                                   const NamedTensors& inputs);

// The values of the symbols. Errors name the input whose dtype, rank or size is wrong.
absl::StatusOr<Bindings> BindInputs(const Program& program, absl::Span<const AnyTensor> inputs);

}  // namespace weft
