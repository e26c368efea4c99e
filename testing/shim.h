// What a test can see and set of the driver shim, which WEFT_OPENCL_LIBRARY names.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>

namespace weft {

struct ShimState {
  static ShimState& Get() {
    void* shim = dlopen(std::getenv("WEFT_OPENCL_LIBRARY"), RTLD_NOW | RTLD_LOCAL);
    return *static_cast<ShimState*>(dlsym(shim, "weft_shim_state"));
  }

  std::atomic<int64_t> calls = 0;
  // References to OpenCL objects, and mappings, that have not been given back.
  std::atomic<int64_t> held = 0;
  // The call with this number fails and, if the device is lost, so do all after it.
  int64_t failing_call = INT64_MAX;
  bool loses_device = false;
};

}  // namespace weft
