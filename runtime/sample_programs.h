// Programs that are written by hand, so that the runtime is tested apart from the compiler.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "weft/program/program.h"
#include "weft/runtime/session.h"
#include "weft/testing/test_device.h"

namespace weft {

// y[i] = {10, 20, 30}[ids[i]] * scale[i], for the inputs ids: i64[n] and scale: f32[n].
Program LookupProgram();

// From x: f32[n, 64], step k of `steps` adds k to each element, out of a weight of 16 KiB that is
// its own. Each tensor between two steps is an activation.
Program ChainProgram(int steps);

// The region of ChainProgram(1), run on its own result as often as the int64 input `trips` says.
Program LoopProgram();

// The session poisons memory that holds no tensor.
absl::StatusOr<Session> StartSample(Program program,
                                    const std::shared_ptr<opencl::Device>& device = TestDevice());

}  // namespace weft
