// The memory of the outputs that a session gives to the host.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// Uses the memory of large tensors again when they are gone, since the system takes longer to give
// fresh pages than most kernels take to fill them. It keeps no more than the last run took.
class HostPool : public std::enable_shared_from_this<HostPool> {
 public:
  // Smaller tensors are not worth it.
  static constexpr int64_t kLeastBytes = 256 << 10;

  void BeginRun();
  // The elements are for the caller to write. Large ones are aligned as on a device.
  absl::StatusOr<HostTensor> Allocate(DType dtype, Dims dims);
  // Frees the memory that no tensor holds.
  void Trim();

 private:
  void GiveBack(int64_t size, const HostTensor& block);

  std::mutex mutex_;
  std::multimap<int64_t, HostTensor> spares_;  // By size.
  int64_t spare_bytes_ = 0;
  int64_t taken_bytes_ = 0;  // By the latest run.
};

}  // namespace weft
