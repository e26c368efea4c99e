// The images of one session's activations.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "weft/opencl/device.h"
#include "weft/program/step_list.h"
#include "weft/runtime/geometry.h"

namespace weft {

// Tensors that the plan puts together share one allocation. That is an image with the greatest of
// their sides or, where the driver can lay images over buffers, a buffer with the greatest of their
// sizes. Each has a buffer to itself, since images over sub-buffers go wrong on several drivers.
class ImagePool {
 public:
  // `device` outlives the pool.
  explicit ImagePool(opencl::Device& device) : device_(&device) {}

  // The bytes of each allocation at `geometry`.
  static std::vector<int64_t> Needs(const opencl::DeviceInfo& device, const StepList& list,
                                    const Geometry& geometry);

  // Allocates what is not large enough. It invalidates earlier results of ImageOf.
  absl::Status Fit(const StepList& list, const Geometry& geometry);
  cl_mem ImageOf(const StepList& list, int tensor) const;
  int64_t size() const;
  void Clear();

 private:
  struct Allocation {
    opencl::Buffer memory;
    int64_t bytes = 0;
    ImageSides sides;
  };

  opencl::Device* device_;
  std::vector<Allocation> allocations_;
  std::vector<opencl::Buffer> views_;  // For each tensor, if images lie over buffers.
};

opencl::ImageShape ShapeOf(DType dtype, ImageSides sides);

}  // namespace weft
