#include "weft/runtime/split_buffer.h"

#include <algorithm>
#include <utility>

#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/support/status.h"

namespace weft {

int64_t PartSize(const opencl::DeviceInfo& device) {
  // Kernels take offsets in 32 bits.
  const int64_t limit = std::clamp<int64_t>(device.max_allocation, kTensorAlignment, UINT32_MAX);
  return limit - limit % kTensorAlignment;
}

int64_t SplitBuffer::size() const {
  return parts_.empty() ? 0 : (std::ssize(parts_) - 1) * part_size_ + parts_.back().size;
}

absl::Status SplitBuffer::Grow(int64_t size) {
  if (size <= this->size()) return absl::OkStatus();
  if (size > device_->info().global_memory) {
    return absl::ResourceExhaustedError(absl::StrCat("the model needs ", size, " bytes, but ",
                                                     device_->info().name, " has ",
                                                     device_->info().global_memory));
  }
  ++version_;
  // The last part is freed first, so that the old and the new are never held together.
  if (!parts_.empty() && parts_.back().size < part_size_) parts_.pop_back();
  while (this->size() < size) {
    const int64_t part = std::min(part_size_, size - this->size());
    WEFT_ASSIGN_OR_RETURN(opencl::Buffer buffer, device_->Allocate(part, mappable_));
    parts_.push_back({std::move(buffer), part});
  }
  return absl::OkStatus();
}

absl::Status SplitBuffer::PreferHugePages(opencl::Queue& queue) const {
  if (device_->info().type != opencl::DeviceInfo::Type::kCpu) return absl::OkStatus();
  for (const auto& [buffer, size] : parts_)
    WEFT_RETURN_IF_ERROR(opencl::QueueAccess::PreferHugePages(queue, buffer.get(), size));
  return absl::OkStatus();
}

DeviceAddress SplitBuffer::At(int64_t offset) const {
  if (offset >= size()) return {};
  return {parts_[offset / part_size_].buffer.get(), offset % part_size_};
}

}  // namespace weft
