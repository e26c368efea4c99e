#include "weft/runtime/arguments.h"

#include <cstring>
#include <utility>

namespace weft {

int64_t ArgumentBytes(const StepList& list, const StepList::Step& step) {
  int64_t bytes = 4 * std::ssize(step.scalars) + 8 * std::ssize(step.wide_scalars) + 4;
  for (const int tensor : step.tensors) bytes += list.tensors[tensor].is_texture() ? 8 : 12;
  return bytes + (step.bands ? 4 : 0) + (step.faults.empty() ? 0 : 12);
}

absl::Status SetArguments(opencl::Kernel& kernel, const StepList& list, const StepList::Step& step,
                          absl::Span<const DeviceAddress> addresses, const Geometry::Launch& launch,
                          cl_mem status, int32_t first_fault, int32_t band,
                          std::vector<uint64_t>* known) {
  absl::Status result;
  int position = 0;
  const auto add = [&](const auto& value) {
    const int at = position++;
    uint64_t bits = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): of a handle.
    std::memcpy(&bits, static_cast<const void*>(&value), sizeof(value));
    if (known != nullptr && at == std::ssize(*known)) {
      known->push_back(bits);
    } else if (known != nullptr && std::exchange((*known)[at], bits) == bits) {
      return;
    }
    result.Update(kernel.SetArgument(at, value));
  };
  for (const int tensor : step.tensors) {
    const DeviceAddress& address = addresses[tensor];
    add(address.buffer != nullptr ? address.buffer : status);
    if (list.tensors[tensor].is_texture()) continue;
    add(static_cast<uint32_t>(address.offset / SizeOf(list.tensors[tensor].dtype)));
  }
  for (const int32_t scalar : launch.scalars) add(scalar);
  for (const int64_t scalar : launch.wide_scalars) add(scalar);
  if (step.bands) add(band);
  add(launch.work_items);
  if (!step.faults.empty()) {
    add(status);
    add(first_fault);
  }
  return result;
}

}  // namespace weft
