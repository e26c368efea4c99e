// Whether a device can run what a program asks of it.
#pragma once

#include "absl/status/statusor.h"
#include "weft/opencl/device_info.h"
#include "weft/program/program.h"
#include "weft/runtime/geometry.h"

namespace weft {

bool Fits(const opencl::DeviceInfo& device, DType dtype, ImageSides sides);
// Makes the fallbacks the main lists, with their weights in buffers, if there are textures that the
// device cannot run at any dims, and returns whether it has. Errors name a feature that is missing.
absl::StatusOr<bool> FitToDevice(const opencl::DeviceInfo& device, Program& program);

}  // namespace weft
