// Finds and loads the OpenCL library at run time, so that Weft starts on machines without one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Every entry point that Weft calls. All are in OpenCL 1.2.
#define WEFT_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram);             \
  X(clCreateBuffer);             \
  X(clCreateCommandQueue);       \
  X(clCreateContext);            \
  X(clCreateImage);              \
  X(clCreateKernel);             \
  X(clCreateProgramWithBinary);  \
  X(clCreateProgramWithSource);  \
  X(clEnqueueCopyBuffer);        \
  X(clEnqueueFillBuffer);        \
  X(clEnqueueFillImage);         \
  X(clEnqueueMapBuffer);         \
  X(clEnqueueUnmapMemObject);    \
  X(clEnqueueNDRangeKernel);     \
  X(clEnqueueReadBuffer);        \
  X(clEnqueueWriteBuffer);       \
  X(clFinish);                   \
  X(clFlush);                    \
  X(clGetDeviceIDs);             \
  X(clGetDeviceInfo);            \
  X(clGetEventProfilingInfo);    \
  X(clGetImageInfo);             \
  X(clGetKernelWorkGroupInfo);   \
  X(clGetPlatformIDs);           \
  X(clGetPlatformInfo);          \
  X(clGetProgramBuildInfo);      \
  X(clGetProgramInfo);           \
  X(clReleaseCommandQueue);      \
  X(clReleaseContext);           \
  X(clReleaseEvent);             \
  X(clReleaseKernel);            \
  X(clReleaseMemObject);         \
  X(clReleaseProgram);           \
  X(clSetKernelArg)

namespace weft::opencl {

struct Driver {
#define WEFT_DECLARE(name) decltype(&::name) name = nullptr  // NOLINT(bugprone-macro-parentheses)
  WEFT_OPENCL_FUNCTIONS(WEFT_DECLARE);
#undef WEFT_DECLARE
};

// The library that WEFT_OPENCL_LIBRARY names, or else the system's. It is loaded once, and stays.
absl::StatusOr<const Driver*> SystemDriver();
// A library by name or path, which stays loaded.
absl::StatusOr<Driver> LoadDriver(const std::string& library);

// "<call> failed: CL_OUT_OF_RESOURCES", or OK for CL_SUCCESS.
absl::Status ToStatus(cl_int code, absl::string_view call);

// Asks for a string in OpenCL's two steps, with `query(size, data, size_out)`. Empty on failure.
template <typename Query>
std::string QueryString(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return "";
  return text.substr(0, text.find('\0'));
}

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
    if (object_ != nullptr) release_(object_);
  }

  T get() const { return object_; }

 private:
  T object_ = nullptr;
  Release release_ = nullptr;
};

using Buffer = Handle<cl_mem>;
using Event = Handle<cl_event>;

}  // namespace weft::opencl
