#include "weft/runtime/host_pool.h"

#include <utility>

#include "weft/program/limits.h"
#include "weft/support/status.h"

namespace weft {

void HostPool::BeginRun() {
  const std::scoped_lock lock(mutex_);
  taken_bytes_ = 0;
}

void HostPool::Trim() {
  const std::scoped_lock lock(mutex_);
  spares_.clear();
  spare_bytes_ = taken_bytes_ = 0;
}

void HostPool::GiveBack(int64_t size, const HostTensor& block) {
  const std::scoped_lock lock(mutex_);
  if (spare_bytes_ + size > taken_bytes_) return;
  spares_.emplace(size, block);
  spare_bytes_ += size;
}

absl::StatusOr<HostTensor> HostPool::Allocate(DType dtype, Dims dims) {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype, dims));
  if (size < kLeastBytes) return HostTensor::Zeros(dtype, std::move(dims));
  const std::scoped_lock lock(mutex_);
  HostTensor block;
  int64_t room = size;
  if (const auto spare = spares_.lower_bound(size);
      spare != spares_.end() && spare->first / 2 <= size) {
    room = spare->first;
    block = spares_.extract(spare).mapped();
    spare_bytes_ -= room;
  } else {
    spares_.clear();
    spare_bytes_ = 0;
    WEFT_ASSIGN_OR_RETURN(block, HostTensor::Zeros(DType::kU8, {size + kTensorAlignment}));
  }
  taken_bytes_ += room;
  void* start = block.mutable_data();
  size_t space = block.bytes().size();
  std::align(kTensorAlignment, size, start, space);
  const std::shared_ptr<const void> owner(
      start, [pool = weak_from_this(), room, block](const void*) mutable {
        if (const auto alive = pool.lock()) alive->GiveBack(room, block);
        block = {};
      });
  return HostTensor::FromBytes(dtype, std::move(dims),
                               {{static_cast<char*>(start), static_cast<size_t>(size)}, owner});
}

}  // namespace weft
