#include "weft/weft_opencl.h"

#include "weft/api/c/handles.h"
#include "weft/support/status.h"

using weft::DeviceTensor;
using weft::c::Make;

weft_error* weft_device_in_context(cl_context context, cl_device_id id, const char* cache_folder,
                                   weft_device** device) {
  return Make({context, id}, device, [&] {
    return weft::opencl::Device::InContext(context, id, weft::c::CacheIn(cache_folder));
  });
}

weft_error* weft_session_create_on_queue(const weft_model* model, cl_command_queue queue,
                                         weft_session** session) {
  return Make({model, queue}, session,
              [&] { return weft::Session::Create(model->model, {.queue = queue}); });
}

weft_error* weft_tensor_over_buffer(const weft_device* device, weft_dtype dtype,
                                    const int64_t* dims, size_t rank, cl_mem buffer,
                                    weft_tensor** tensor) {
  return Make({device}, tensor, [&]() -> absl::StatusOr<DeviceTensor> {
    WEFT_ASSIGN_OR_RETURN(const weft::DType type, weft::c::ToDType(dtype));
    WEFT_ASSIGN_OR_RETURN(weft::Dims shape, weft::c::ToDims(dims, rank));
    return DeviceTensor::Over(device->device, buffer, type, std::move(shape));
  });
}

weft_error* weft_tensor_copy_to_buffer(const weft_tensor* tensor, cl_mem buffer, size_t offset) {
  return weft::c::Call({tensor, buffer}, [&] {
    const auto* resident = std::get_if<DeviceTensor>(&tensor->tensor);
    if (resident == nullptr)
      return weft::Invalid("the tensor is not on the device; see weft_session_run_on_device");
    return resident->CopyTo(buffer, static_cast<int64_t>(offset));
  });
}
