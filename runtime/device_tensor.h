// A tensor whose elements stay on the device between runs.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/queue.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

class TensorPool;

// Dense and row-major. It never changes, copies share its memory, and any thread may use it. It may
// outlive the session that made it.
class DeviceTensor {
 public:
  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  const opencl::Device& device() const;
  // The elements start at its beginning. Null if there are none.
  cl_mem buffer() const { return buffer_ != nullptr ? buffer_->get() : nullptr; }

  absl::StatusOr<HostTensor> Read() const;
  // The same memory, with a first dim of at most `count`.
  DeviceTensor FirstRows(int64_t count) const;

 private:
  friend class TensorPool;

  DeviceTensor(DType dtype, Dims dims, std::shared_ptr<TensorPool> pool)
      : dtype_(dtype), dims_(std::move(dims)), pool_(std::move(pool)) {}

  DType dtype_;
  Dims dims_;
  std::shared_ptr<TensorPool> pool_;
  std::shared_ptr<const opencl::Buffer> buffer_;
};

// An input of a run.
using AnyTensor = std::variant<HostTensor, DeviceTensor>;

inline DType DTypeOf(const AnyTensor& tensor) {
  return std::visit([](const auto& t) { return t.dtype(); }, tensor);
}
inline const Dims& DimsOf(const AnyTensor& tensor) {
  return std::visit([](const auto& t) -> const Dims& { return t.dims(); }, tensor);
}
absl::StatusOr<HostTensor> ToHost(const AnyTensor& tensor);

// Makes device tensors for one queue, and uses their memory again when they are gone.
class TensorPool : public std::enable_shared_from_this<TensorPool> {
 public:
  explicit TensorPool(std::shared_ptr<opencl::Device> device) : device_(std::move(device)) {}

  // The elements are for the caller to write.
  absl::StatusOr<DeviceTensor> Allocate(DType dtype, Dims dims);
  // Frees the memory that no tensor holds.
  void Trim();

 private:
  friend class DeviceTensor;

  struct Spare {
    opencl::Buffer buffer;
    int64_t size = 0;
  };

  absl::StatusOr<Spare> Take(int64_t size);

  std::shared_ptr<opencl::Device> device_;
  std::mutex mutex_;
  std::vector<Spare> spares_;
  int64_t held_ = 0;       // By tensors, in bytes.
  int64_t most_held_ = 0;  // Since the last trim.
  std::mutex reader_mutex_;
  std::optional<opencl::Queue> reader_;
};

}  // namespace weft
