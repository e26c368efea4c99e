// The images of one session's activations.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "weft/opencl/device.h"
#include "weft/program/step_list.h"
#include "weft/runtime/geometry.h"

namespace weft {

// Tensors that the plan puts together share one allocation. That is an image with the greatest of
// their sides or, where the driver can lay images over buffers, a buffer with the greatest of their
// sizes. Each has a buffer to itself, since images over sub-buffers go wrong on several drivers.
//
// The images of the last few shapes are kept, so that going back to one of them makes none.
class ImagePool {
 public:
  static constexpr size_t kRecentShapes = 8;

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

  // An image over a buffer. Tensors that agree in all of this use the same one.
  struct View {
    int allocation = -1;  // For a tensor that has no image.
    DType dtype = DType::kF32;
    int64_t height = 0;
    int64_t width = 0;

    auto operator<=>(const View&) const = default;
  };

  absl::Status Allocate(const StepList& list, const Geometry& geometry);
  // Leaves exactly the images of the recent shapes.
  absl::Status MakeViews();

  opencl::Device* device_;
  std::vector<Allocation> allocations_;
  // These are empty unless images lie over buffers.
  std::deque<std::vector<View>> recent_;  // For each tensor, at each shape; the present one first.
  std::map<View, opencl::Buffer> views_;
};

opencl::ImageShape ShapeOf(DType dtype, ImageSides sides);

}  // namespace weft
