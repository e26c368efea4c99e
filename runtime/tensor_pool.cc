#include "weft/runtime/tensor_pool.h"

#include <algorithm>
#include <bit>

#include "weft/runtime/split_buffer.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Four sizes to each power of two, so that a tensor that grows a little at a time seldom allocates.
int64_t SizeClass(int64_t size) {
  const auto power = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)));
  const int64_t step = std::max<int64_t>(power / 4, 256);
  return (size + step - 1) / step * step;
}

}  // namespace

absl::StatusOr<TensorPool::Spare> TensorPool::Take(int64_t size) {
  const std::lock_guard lock(mutex_);
  Spare taken = {.size = size};
  const auto fitting = std::ranges::find(spares_, size, &Spare::size);
  if (fitting != spares_.end()) {
    taken = std::move(*fitting);
    spares_.erase(fitting);
  } else {
    // Spares never take more than tensors once did. The oldest go first.
    int64_t spare = 0;
    for (const Spare& entry : spares_) spare += entry.size;
    for (; spare > most_held_; spares_.erase(spares_.begin())) spare -= spares_.front().size;
    WEFT_ASSIGN_OR_RETURN(taken.buffer, device_->Allocate(size));
  }
  held_ += size;
  most_held_ = std::max(most_held_, held_);
  return taken;
}

absl::StatusOr<DeviceTensor> TensorPool::Allocate(DType dtype, Dims dims) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(dtype, dims));
  DeviceTensor tensor(dtype, std::move(dims), shared_from_this());
  if (bytes == 0) return tensor;
  const int64_t limit = PartSize(device_->info());
  WEFT_ASSIGN_OR_RETURN(Spare taken,
                        Take(bytes > limit ? bytes : std::min(SizeClass(bytes), limit)));
  tensor.buffer_.reset(new opencl::Buffer(std::move(taken.buffer)),
                       [pool = tensor.pool_, size = taken.size](opencl::Buffer* buffer) {
                         const std::unique_ptr<opencl::Buffer> owned(buffer);
                         const std::lock_guard lock(pool->mutex_);
                         pool->held_ -= size;
                         pool->spares_.push_back({std::move(*owned), size});
                       });
  return tensor;
}

absl::Status TensorPool::Transfer(absl::FunctionRef<absl::Status(opencl::Queue&)> command) {
  const std::lock_guard lock(reader_mutex_);
  if (!reader_) {
    WEFT_ASSIGN_OR_RETURN(reader_, opencl::Queue::Create(*device_));
  }
  absl::Status status = command(*reader_);
  WEFT_RETURN_IF_ERROR(reader_->Finish());
  return status;
}

void TensorPool::Trim() {
  const std::lock_guard lock(mutex_);
  spares_.clear();
  most_held_ = held_;
}

DeviceTensor TensorPool::FirstRows(DeviceTensor tensor, int64_t count) {
  if (!tensor.dims_.empty()) tensor.dims_[0] = std::clamp<int64_t>(count, 0, tensor.dims_[0]);
  return tensor;
}

}  // namespace weft
