#include "weft/runtime/device_tensor.h"

#include <algorithm>
#include <bit>

#include "weft/runtime/region.h"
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

const opencl::Device& DeviceTensor::device() const { return *pool_->device_; }

absl::StatusOr<HostTensor> DeviceTensor::Read() const {
  WEFT_ASSIGN_OR_RETURN(HostTensor value, HostTensor::Zeros(dtype_, dims_));
  const std::lock_guard lock(pool_->reader_mutex_);
  if (!pool_->reader_) {
    WEFT_ASSIGN_OR_RETURN(pool_->reader_, opencl::Queue::Create(device()));
  }
  absl::Status status =
      pool_->reader_->Read(buffer(), 0, std::ssize(value.bytes()), value.mutable_data());
  status.Update(pool_->reader_->Finish());
  WEFT_RETURN_IF_ERROR(status);
  return value;
}

DeviceTensor DeviceTensor::FirstRows(int64_t count) const {
  DeviceTensor rows = *this;
  if (!dims_.empty()) rows.dims_[0] = std::clamp<int64_t>(count, 0, dims_[0]);
  return rows;
}

absl::StatusOr<HostTensor> ToHost(const AnyTensor& tensor) {
  if (const auto* resident = std::get_if<DeviceTensor>(&tensor)) return resident->Read();
  return std::get<HostTensor>(tensor);
}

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

void TensorPool::Trim() {
  const std::lock_guard lock(mutex_);
  spares_.clear();
  most_held_ = held_;
}

}  // namespace weft
