// The system's OpenCL driver, made to look like a small GPU's.
#pragma once

#include "weft/opencl/driver.h"

namespace weft {

// It reports low limits, and refuses calls beyond them.
const opencl::Driver& SmallGpu();

}  // namespace weft
