#include "weft/runtime/images.h"

#include <algorithm>
#include <set>
#include <utility>

#include "weft/support/status.h"

namespace weft {

opencl::ImageShape ShapeOf(DType dtype, ImageSides sides) {
  return {std::max<int64_t>(sides.height, 1), std::max<int64_t>(sides.width, 1),
          dtype == DType::kF16};
}

std::vector<int64_t> ImagePool::Needs(const opencl::DeviceInfo& device, const StepList& list,
                                      const Geometry& geometry) {
  std::vector<int64_t> needs(list.images.size(), 0);
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    if (tensor.image < 0) continue;
    const bool over_buffer = device.image_pitch_alignment > 0;
    const opencl::ImageShape shape =
        ShapeOf(tensor.dtype, over_buffer ? geometry.sides[i] : geometry.images[tensor.image]);
    needs[tensor.image] =
        std::max(needs[tensor.image], shape.height * shape.RowBytes(device.image_pitch_alignment));
  }
  return needs;
}

absl::Status ImagePool::Allocate(const StepList& list, const Geometry& geometry) {
  const opencl::DeviceInfo& info = device_->info();
  const bool over_buffers = info.image_pitch_alignment > 0;
  const std::vector<int64_t> needs = Needs(info, list, geometry);
  allocations_.resize(needs.size());
  for (size_t i = 0; i < needs.size(); ++i) {
    Allocation& allocation = allocations_[i];
    const ImageSides wanted = geometry.images[i];
    ImageSides sides = {std::max(wanted.height, allocation.sides.height),
                        std::max(wanted.width, allocation.sides.width)};
    if (needs[i] <= allocation.bytes && (over_buffers || sides == allocation.sides)) continue;
    // Covering both the old and the new saves allocating again when the shapes alternate.
    if (ShapeOf(list.images[i].dtype, sides).bytes() > info.max_allocation) sides = wanted;
    const opencl::ImageShape shape = ShapeOf(list.images[i].dtype, sides);
    // An image would keep the old buffer alive.
    std::erase_if(views_,
                  [&](const auto& view) { return std::cmp_equal(view.first.allocation, i); });
    allocation = {};
    WEFT_ASSIGN_OR_RETURN(opencl::Buffer memory,
                          over_buffers ? device_->Allocate(needs[i]) : device_->CreateImage(shape));
    allocation = {std::move(memory), over_buffers ? needs[i] : shape.bytes(), sides};
  }
  return absl::OkStatus();
}

absl::Status ImagePool::MakeViews() {
  std::set<View> wanted;
  for (const std::vector<View>& shape : recent_) {
    for (const View& view : shape) {
      if (view.allocation >= 0) wanted.insert(view);
    }
  }
  std::erase_if(views_, [&](const auto& view) { return !wanted.contains(view.first); });
  for (const View& view : wanted) {
    if (views_.contains(view)) continue;
    WEFT_ASSIGN_OR_RETURN(views_[view],
                          device_->CreateImageOver(allocations_[view.allocation].memory,
                                                   ShapeOf(view.dtype, {view.height, view.width})));
  }
  return absl::OkStatus();
}

absl::Status ImagePool::Fit(const StepList& list, const Geometry& geometry) {
  if (list.images.empty() || device_->info().image_pitch_alignment == 0)
    return Allocate(list, geometry);
  std::vector<View> shape(list.tensors.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    if (tensor.image < 0) continue;
    shape[i] = {tensor.image, tensor.dtype, geometry.sides[i].height, geometry.sides[i].width};
  }
  const bool is_recent = std::erase(recent_, shape) > 0;
  recent_.push_front(std::move(shape));
  if (is_recent) return absl::OkStatus();
  if (recent_.size() > kRecentShapes) recent_.pop_back();
  absl::Status status = Allocate(list, geometry);
  if (status.ok()) status = MakeViews();
  if (status.ok()) return status;
  // A recent shape must have all of its memory.
  recent_.clear();
  views_.clear();
  return status;
}

cl_mem ImagePool::ImageOf(const StepList& list, int tensor) const {
  return recent_.empty() ? allocations_[list.tensors[tensor].image].memory.get()
                         : views_.at(recent_.front()[tensor]).get();
}

int64_t ImagePool::size() const {
  int64_t total = 0;
  for (const Allocation& allocation : allocations_) total += allocation.bytes;
  return total;
}

void ImagePool::Clear() {
  recent_.clear();
  views_.clear();
  allocations_.clear();
}

}  // namespace weft
