#include "weft/runtime/device_tensor.h"

#include "weft/program/limits.h"
#include "weft/runtime/tensor_pool.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<DeviceTensor> DeviceTensor::Over(const std::shared_ptr<opencl::Device>& device,
                                                cl_mem buffer, DType dtype, Dims dims) {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype, dims));
  DeviceTensor tensor(dtype, std::move(dims), std::make_shared<TensorPool>(device));
  if (size == 0) return tensor;
  WEFT_ASSIGN_OR_RETURN(opencl::Buffer shared, device->Share(buffer, size));
  WEFT_ASSIGN_OR_RETURN(tensor.readable_, device->IsReadable(buffer, kTensorAlignment));
  tensor.buffer_ = std::make_shared<opencl::Buffer>(std::move(shared));
  return tensor;
}

const opencl::Device& DeviceTensor::device() const { return *pool_->device_; }

absl::StatusOr<HostTensor> DeviceTensor::Read() const {
  WEFT_ASSIGN_OR_RETURN(HostTensor value, HostTensor::Zeros(dtype_, dims_));
  WEFT_RETURN_IF_ERROR(ReadInto(value.mutable_data()));
  return value;
}

absl::Status DeviceTensor::ReadInto(void* bytes) const {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype_, dims_));
  return pool_->Transfer(
      [&](opencl::Queue& queue) { return queue.Read(buffer(), 0, size, bytes); });
}

absl::Status DeviceTensor::CopyTo(cl_mem buffer, int64_t offset) const {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype_, dims_));
  if (offset < 0 || offset > INT64_MAX - size)
    return Invalid("the offset ", offset, " is out of range");
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer target, device().Share(buffer, offset + size));
  return pool_->Transfer([&](opencl::Queue& queue) {
    return queue.Copy(this->buffer(), 0, target.get(), offset, size);
  });
}

absl::StatusOr<HostTensor> ToHost(const AnyTensor& tensor) {
  if (const auto* resident = std::get_if<DeviceTensor>(&tensor)) return resident->Read();
  return std::get<HostTensor>(tensor);
}

}  // namespace weft
