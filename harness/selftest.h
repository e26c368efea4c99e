// Checks and times a built-in model on a device.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/harness/built_in_models.h"
#include "weft/opencl/device.h"

namespace weft {

struct ModelResult {
  // The greatest absolute difference from the interpreter, or what went wrong.
  absl::StatusOr<double> error;
  // Of its kernels, on the device's own clock, if the model is timed and has passed.
  std::optional<double> milliseconds;
};

ModelResult TestModel(const std::shared_ptr<opencl::Device>& device, const BuiltInModel& model,
                      const CompileOptions& options);

}  // namespace weft
