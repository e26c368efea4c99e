// OpenCL's objects and error codes, in C++.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace weft::opencl {

struct Driver;

// "<call> failed: CL_OUT_OF_RESOURCES", or OK for CL_SUCCESS.
absl::Status ToStatus(cl_int code, absl::string_view call);

// Whether this process was forked from one that had loaded the driver. A driver's threads do not
// survive that, so every call that would reach it fails instead.
bool IsForked();

// Owns one reference to an OpenCL object.
template <typename T>
class Handle {
 public:
  using Release = cl_int(CL_API_CALL*)(T);

  Handle() = default;
  Handle(T object, Release release) : object_(object), release_(release) {}
  Handle(Handle&& other) noexcept { *this = std::move(other); }
  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    std::swap(release_, other.release_);
    return *this;
  }
  ~Handle() {
    if (object_ != nullptr && !IsForked()) release_(object_);
  }

  T get() const { return object_; }

 private:
  T object_ = nullptr;
  Release release_ = nullptr;
};

using Buffer = Handle<cl_mem>;
using Event = Handle<cl_event>;

}  // namespace weft::opencl
