// A kernel and its arguments.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>

#include "absl/status/status.h"
#include "weft/opencl/handle.h"

namespace weft::opencl {

// For a `__local` pointer: what each work-group gets.
struct LocalMemory {
  int64_t bytes = 0;
};

// Its arguments are state, so one thread uses it at a time.
class Kernel {
 public:
  // `T` is cl_mem or a scalar of the size that the kernel declares.
  template <typename T>
  absl::Status SetArgument(int index, const T& value) {
    static_assert(std::is_trivially_copyable_v<T>, "an argument is copied as bytes");
    // NOLINTNEXTLINE(bugprone-sizeof-expression): of a handle.
    return SetBytes(index, sizeof(T), static_cast<const void*>(&value));
  }
  // A buffer or an image. It must stay until the launches that use it have been queued.
  absl::Status SetArgument(int index, const Buffer& memory) {
    return SetArgument(index, memory.get());
  }
  absl::Status SetArgument(int index, LocalMemory memory);

  // From the first on.
  template <typename... T>
  absl::Status SetArguments(const T&... values) {
    absl::Status status;
    int index = 0;
    (status.Update(SetArgument(index++, values)), ...);
    return status;
  }

  cl_kernel get() const { return handle_.get(); }

 private:
  friend class Device;
  friend class Queue;

  // On its device.
  struct Limits {
    int64_t group_size = 0;
    int64_t local_memory = 0;  // For its arguments, beside what it declares itself.
  };

  Kernel(const Driver& driver, Handle<cl_kernel> handle, std::string name, Limits limits)
      : driver_(&driver), handle_(std::move(handle)), name_(std::move(name)), limits_(limits) {}
  absl::Status SetBytes(int index, size_t size, const void* value);
  // Some drivers end the process at a launch with too much.
  absl::Status CheckLocalMemory() const;

  const Driver* driver_;
  Handle<cl_kernel> handle_;
  std::string name_;
  Limits limits_;
  std::map<int, int64_t> local_arguments_;
};

}  // namespace weft::opencl
