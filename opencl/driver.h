// Finds and loads the OpenCL library at run time, so that Weft starts on machines without one.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/handle.h"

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
  X(clEnqueueReadImage);         \
  X(clEnqueueWriteBuffer);       \
  X(clEnqueueWriteImage);        \
  X(clFinish);                   \
  X(clFlush);                    \
  X(clGetCommandQueueInfo);      \
  X(clGetContextInfo);           \
  X(clGetDeviceIDs);             \
  X(clGetDeviceInfo);            \
  X(clGetEventInfo);             \
  X(clGetEventProfilingInfo);    \
  X(clGetImageInfo);             \
  X(clGetKernelWorkGroupInfo);   \
  X(clGetMemObjectInfo);         \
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
  X(clRetainCommandQueue);       \
  X(clRetainContext);            \
  X(clRetainEvent);              \
  X(clRetainMemObject);          \
  X(clSetKernelArg)

namespace weft::opencl {

struct Driver {
#define WEFT_DECLARE(name) decltype(&::name) name = nullptr  // NOLINT(bugprone-macro-parentheses)
  WEFT_OPENCL_FUNCTIONS(WEFT_DECLARE);
#undef WEFT_DECLARE
};

// Fails, with the remedy, if IsForked.
absl::Status CheckNotForked();

// The first of `libraries` that has a device, or else the first that loads.
absl::StatusOr<Driver> ChooseDriver(const std::vector<std::string>& libraries);

// The library that WEFT_OPENCL_LIBRARY names, or else the system's. It is loaded once, and stays.
absl::StatusOr<const Driver*> SystemDriver();
// The same, for code that has a device, which shows that it has loaded.
const Driver& TheDriver();
// A library by name or path, which stays loaded.
absl::StatusOr<Driver> LoadDriver(const std::string& library);

// Asks for a list in OpenCL's two steps. A query that fails has nothing to list.
template <typename T, typename Query>
std::vector<T> QueryList(Query query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> list(count);
  return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>();
}

std::vector<cl_device_id> DevicesOf(const Driver& driver, cl_platform_id platform);

// Asks for a string in OpenCL's two steps, with `query(size, data, size_out)`. Empty on failure.
template <typename Query>
std::string QueryString(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return "";
  return text.substr(0, text.find('\0'));
}

}  // namespace weft::opencl
