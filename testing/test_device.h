// The OpenCL device that tests run on.
#pragma once

#include <memory>

#include "weft/opencl/device.h"

namespace weft {

// Opened once, with no cache of binaries. Having no device ends the test.
std::shared_ptr<opencl::Device> TestDevice();

}  // namespace weft
