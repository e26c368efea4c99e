// The memory of the tensors that stay on a device.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/opencl/queue.h"
#include "weft/runtime/device_tensor.h"

namespace weft {

// Makes device tensors for one queue, and uses their memory again when they are gone.
class TensorPool : public std::enable_shared_from_this<TensorPool> {
 public:
  explicit TensorPool(std::shared_ptr<opencl::Device> device) : device_(std::move(device)) {}

  // The elements are for the caller to write.
  absl::StatusOr<DeviceTensor> Allocate(DType dtype, Dims dims);
  // Frees the memory that no tensor holds.
  void Trim();
  // The same memory, with a first dim of at most `count`.
  static DeviceTensor FirstRows(DeviceTensor tensor, int64_t count);

 private:
  friend class DeviceTensor;

  struct Spare {
    opencl::Buffer buffer;
    int64_t size = 0;
  };

  absl::StatusOr<Spare> Take(int64_t size);
  // Queues a command that reads a tensor, apart from any session, and waits for it.
  absl::Status Transfer(absl::FunctionRef<absl::Status(opencl::Queue&)> command);

  std::shared_ptr<opencl::Device> device_;
  std::mutex mutex_;
  std::vector<Spare> spares_;
  int64_t held_ = 0;       // By tensors, in bytes.
  int64_t most_held_ = 0;  // Since the last trim.
  std::mutex reader_mutex_;
  std::optional<opencl::Queue> reader_;
};

}  // namespace weft
