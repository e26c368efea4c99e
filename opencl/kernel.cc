#include "weft/opencl/kernel.h"

#include "weft/opencl/driver.h"
#include "weft/support/status.h"

namespace weft::opencl {

absl::Status Kernel::SetBytes(int index, size_t size, const void* value) {
  const cl_int code = driver_->clSetKernelArg(get(), index, size, value);
  if (code == CL_SUCCESS) return absl::OkStatus();
  return Annotate(ToStatus(code, "clSetKernelArg"), "argument ", index, " of kernel ", name_);
}

absl::Status Kernel::SetArgument(int index, LocalMemory memory) {
  if (memory.bytes < 1 || memory.bytes > limits_.local_memory) {
    return Invalid("argument ", index, " of kernel ", name_, " asks for ", memory.bytes,
                   " bytes of local memory, but can have from 1 to ", limits_.local_memory);
  }
  WEFT_RETURN_IF_ERROR(SetBytes(index, memory.bytes, nullptr));
  local_arguments_[index] = memory.bytes;
  return absl::OkStatus();
}

absl::Status Kernel::CheckLocalMemory() const {
  int64_t total = 0;
  for (const auto& [index, bytes] : local_arguments_) total += bytes;
  if (total <= limits_.local_memory) return absl::OkStatus();
  return Invalid("kernel ", name_, " needs ", total - limits_.local_memory,
                 " bytes of local memory more than the device has");
}

}  // namespace weft::opencl
