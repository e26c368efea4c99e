// Whether a device can run what a program asks of it.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "weft/opencl/device_info.h"
#include "weft/program/program.h"
#include "weft/runtime/geometry.h"

namespace weft {

bool Fits(const opencl::DeviceInfo& device, DType dtype, ImageSides sides);
// Whether the device can run the list's textures at any dims at all.
bool TakesTextures(const opencl::DeviceInfo& device, const StepList& list);
// Errors name the feature that is missing. `source` is what is to be built.
absl::Status CheckFeatures(const opencl::DeviceInfo& device, const Program& program,
                           const std::string& source);

}  // namespace weft
