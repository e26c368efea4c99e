// A tensor whose elements stay on the device between runs.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

class TensorPool;

// Dense and row-major. Weft never changes it, copies share its memory, and any thread may use it.
// It may outlive the session that made it.
class DeviceTensor {
 public:
  // Over the start of the application's own buffer, to which it holds a reference. The application
  // may write new elements there between runs. A buffer that is for writing only, or is over host
  // memory that is not aligned to 64 bytes, is copied on the device at each run.
  static absl::StatusOr<DeviceTensor> Over(const std::shared_ptr<opencl::Device>& device,
                                           cl_mem buffer, DType dtype, Dims dims);

  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  const opencl::Device& device() const;
  // The elements start at its beginning. Null if there are none.
  cl_mem buffer() const { return buffer_ != nullptr ? buffer_->get() : nullptr; }

  absl::StatusOr<HostTensor> Read() const;
  // The same into the caller's memory, which has room for all the elements.
  absl::Status ReadInto(void* bytes) const;
  // Copies the elements into the application's own buffer, from byte `offset`, and waits for that.
  absl::Status CopyTo(cl_mem buffer, int64_t offset = 0) const;

 private:
  friend class Engine;
  friend class TensorPool;

  DeviceTensor(DType dtype, Dims dims, std::shared_ptr<TensorPool> pool)
      : dtype_(dtype), dims_(std::move(dims)), pool_(std::move(pool)) {}

  DType dtype_;
  Dims dims_;
  std::shared_ptr<TensorPool> pool_;
  std::shared_ptr<const opencl::Buffer> buffer_;
  bool readable_ = true;  // By kernels.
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

}  // namespace weft
