// Hands a step's arguments to its kernel, in the order that KernelTable::Kernel describes.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/opencl/device.h"
#include "weft/program/step_list.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/split_buffer.h"

namespace weft {

// The bytes that the step's arguments take, on a device with 64-bit addresses.
int64_t ArgumentBytes(const StepList& list, const StepList::Step& step);

// `addresses` has one for each tensor of the list. `status` also stands in for empty tensors,
// since some drivers refuse a null buffer. `known` has the bits of the arguments that the kernel
// has already, which are not set again. It must be emptied once a buffer among them may be gone.
absl::Status SetArguments(opencl::Kernel& kernel, const StepList& list, const StepList::Step& step,
                          absl::Span<const DeviceAddress> addresses, const Geometry::Launch& launch,
                          cl_mem status, int32_t first_fault, int32_t band = 0,
                          std::vector<uint64_t>* known = nullptr);

}  // namespace weft
