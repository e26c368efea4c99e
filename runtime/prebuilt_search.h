// Finds a device's binaries in a file of prebuilt kernels, or says why it has none.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/device_info.h"
#include "weft/program/prebuilt.h"
#include "weft/runtime/model.h"

namespace weft {

// As the file records it.
std::string DriverOf(const opencl::DeviceInfo& device);
// For messages.
std::string NameOfPrebuilt(const LoadOptions& options);

// In the file that `options` name or hold. The result has a binary for each of `keys`.
absl::StatusOr<PrebuiltKernels> FindPrebuilt(const LoadOptions& options,
                                             const opencl::DeviceInfo& device,
                                             const std::vector<std::string>& keys);

}  // namespace weft
