#include "weft/testing/test_device.h"

#include <cstdlib>
#include <iostream>

namespace weft {

std::shared_ptr<opencl::Device> TestDevice() {
  static const auto* const kDevice = [] {
    // Bazel's sandbox hides the home folder, where PoCL wants to write.
    if (const char* folder = std::getenv("TEST_TMPDIR"))
      setenv("POCL_CACHE_DIR", folder, /*replace=*/0);
    const absl::StatusOr<opencl::DeviceInfo> info = opencl::FindDevice("");
    const auto device = info.ok() ? opencl::Device::Open(*info, {}) : info.status();
    if (!device.ok()) {
      std::cerr << device.status() << "\n";
      std::exit(1);
    }
    return new std::shared_ptr(*device);
  }();
  return *kDevice;
}

}  // namespace weft
