// Matches tensors to a program's inputs.
#pragma once

#include "absl/status/statusor.h"
#include "weft/program/program.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// The values of the dims. Errors name the input whose name, dtype, rank or size is wrong.
absl::StatusOr<Bindings> BindInputs(const Program& program, const NamedTensors& inputs);

}  // namespace weft
