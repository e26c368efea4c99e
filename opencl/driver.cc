#include "weft/opencl/driver.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "weft/support/status.h"
#include "weft/support/system.h"

namespace weft::opencl {
namespace {

std::atomic<bool> forked = false;

absl::StatusOr<Driver> FindDriver() {
  if (const std::string chosen = sys::Environment("WEFT_OPENCL_LIBRARY"); !chosen.empty()) {
    return Annotate(LoadDriver(chosen),
                    "cannot load the OpenCL library that WEFT_OPENCL_LIBRARY names");
  }
  return ChooseDriver(sys::OpenClLibraries());
}

std::string ErrorName(cl_int code) {
#define WEFT_CASE(name) \
  case name:            \
    return #name
  switch (code) {
    WEFT_CASE(CL_DEVICE_NOT_FOUND);
    WEFT_CASE(CL_DEVICE_NOT_AVAILABLE);
    WEFT_CASE(CL_COMPILER_NOT_AVAILABLE);
    WEFT_CASE(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    WEFT_CASE(CL_OUT_OF_RESOURCES);
    WEFT_CASE(CL_OUT_OF_HOST_MEMORY);
    WEFT_CASE(CL_PROFILING_INFO_NOT_AVAILABLE);
    WEFT_CASE(CL_BUILD_PROGRAM_FAILURE);
    WEFT_CASE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    WEFT_CASE(CL_INVALID_VALUE);
    WEFT_CASE(CL_INVALID_DEVICE);
    WEFT_CASE(CL_INVALID_CONTEXT);
    WEFT_CASE(CL_INVALID_COMMAND_QUEUE);
    WEFT_CASE(CL_INVALID_MEM_OBJECT);
    WEFT_CASE(CL_INVALID_BINARY);
    WEFT_CASE(CL_INVALID_BUILD_OPTIONS);
    WEFT_CASE(CL_INVALID_KERNEL_NAME);
    WEFT_CASE(CL_INVALID_ARG_INDEX);
    WEFT_CASE(CL_INVALID_ARG_SIZE);
    WEFT_CASE(CL_INVALID_KERNEL_ARGS);
    WEFT_CASE(CL_INVALID_WORK_GROUP_SIZE);
    WEFT_CASE(CL_INVALID_WORK_ITEM_SIZE);
    WEFT_CASE(CL_INVALID_BUFFER_SIZE);
    WEFT_CASE(CL_INVALID_IMAGE_SIZE);
    WEFT_CASE(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    WEFT_CASE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    WEFT_CASE(CL_INVALID_ARG_VALUE);
    WEFT_CASE(CL_INVALID_OPERATION);
    WEFT_CASE(CL_INVALID_GLOBAL_WORK_SIZE);
    WEFT_CASE(CL_PLATFORM_NOT_FOUND_KHR);
    default:
      return absl::StrCat("OpenCL error ", code);
  }
#undef WEFT_CASE
}

}  // namespace

bool IsForked() { return forked; }

absl::Status CheckNotForked() {
  if (!forked) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this process is a fork of one that had used OpenCL, whose drivers do not survive a fork; "
      "fork before Weft's first use, or start a new process (in Python's multiprocessing, with the "
      "start method \"spawn\" or \"forkserver\")");
}

std::vector<cl_device_id> DevicesOf(const Driver& driver, cl_platform_id platform) {
  return QueryList<cl_device_id>(
      [&](auto... args) { return driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, args...); });
}

absl::StatusOr<Driver> ChooseDriver(const std::vector<std::string>& libraries) {
  std::optional<Driver> first;
  absl::Status first_error;
  for (const std::string& library : libraries) {
    absl::StatusOr<Driver> driver = LoadDriver(library);
    first_error.Update(driver.status());
    if (!driver.ok()) continue;
    const auto has_device = [&](cl_platform_id p) { return !DevicesOf(*driver, p).empty(); };
    if (std::ranges::any_of(QueryList<cl_platform_id>(driver->clGetPlatformIDs), has_device))
      return driver;
    if (!first) first = *driver;
  }
  if (first) return *first;
  return absl::UnavailableError(absl::StrCat("no OpenCL library is installed (",
                                             first_error.message(), "); ", sys::HowToGetOpenCl()));
}

absl::StatusOr<Driver> LoadDriver(const std::string& library) {
  WEFT_ASSIGN_OR_RETURN(void* const handle, sys::OpenLibrary(library));
  // The library of Pixel phones must be switched on, and hands its functions out itself.
  if (void* enable = sys::FindFunction(handle, "enableOpenCL"))
    reinterpret_cast<void (*)()>(enable)();
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(sys::FindFunction(handle, "loadOpenCLPointer"));
  Driver driver;
  const char* missing = nullptr;
  const auto load = [&]<typename Function>(Function& function, const char* name) {
    function =
        reinterpret_cast<Function>(find != nullptr ? find(name) : sys::FindFunction(handle, name));
    if (function == nullptr) missing = name;
  };
#define WEFT_LOAD(name) load(driver.name, #name)
  WEFT_OPENCL_FUNCTIONS(WEFT_LOAD);
#undef WEFT_LOAD
  if (missing == nullptr) return driver;
  sys::CloseLibrary(handle);
  return absl::UnavailableError(absl::StrCat(library, " is not OpenCL 1.2: it lacks ", missing));
}

static const absl::StatusOr<Driver>& LoadOnce() {
  static const auto* const kDriver = [] {
    sys::CallAfterFork([] { forked = true; });
    return new absl::StatusOr<Driver>(FindDriver());
  }();
  return *kDriver;
}

absl::StatusOr<const Driver*> SystemDriver() {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  WEFT_RETURN_IF_ERROR(LoadOnce().status());
  return &TheDriver();
}

const Driver& TheDriver() { return *LoadOnce(); }

absl::Status ToStatus(cl_int code, absl::string_view call) {
  if (code == CL_SUCCESS) return absl::OkStatus();
  const bool exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                         code == CL_OUT_OF_HOST_MEMORY;
  return {exhausted ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrCat(call, " failed: ", ErrorName(code))};
}

}  // namespace weft::opencl
