// Runs into the caller's own host buffers.
#include <algorithm>

#include "weft/api/c/handles.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/weft.h"

namespace {

// Turns tensors on the device into tensors over `buffers`.
absl::Status MoveToHost(const weft::Model& model, weft_tensor** outputs, void* const* buffers,
                        const size_t* sizes) {
  for (size_t i = 0; i < model.outputs().size(); ++i) {
    const size_t room = buffers[i] != nullptr ? sizes[i] : 0;
    if (weft_tensor_bytes(outputs[i]) > room) {
      return weft::Invalid("output ", weft::Quote(model.outputs()[i].name), ": has ",
                           weft_tensor_bytes(outputs[i]), " bytes, but its buffer has ", room);
    }
  }
  for (size_t i = 0; i < model.outputs().size(); ++i) {
    const auto& result = std::get<weft::DeviceTensor>(outputs[i]->tensor);
    WEFT_RETURN_IF_ERROR(result.ReadInto(buffers[i]));
    const absl::string_view written(buffers[i] != nullptr ? static_cast<char*>(buffers[i]) : "",
                                    weft_tensor_bytes(outputs[i]));
    WEFT_ASSIGN_OR_RETURN(
        outputs[i]->tensor,
        weft::HostTensor::FromBytes(result.dtype(), result.dims(), {written, nullptr}));
  }
  return absl::OkStatus();
}

}  // namespace

weft_error* weft_session_run_into(weft_session* session, weft_tensor* const* inputs,
                                  size_t input_count, void* const* buffers, const size_t* sizes,
                                  weft_tensor** outputs, size_t output_count) {
  if (outputs != nullptr) std::fill_n(outputs, output_count, nullptr);
  weft_error* error = weft::c::Call({static_cast<const void*>(buffers), sizes}, absl::OkStatus);
  if (error == nullptr)
    error = weft_session_run_on_device(session, inputs, input_count, outputs, output_count);
  if (error != nullptr) return error;
  error = weft::c::Call(
      {}, [&] { return MoveToHost(session->session.model(), outputs, buffers, sizes); });
  for (size_t i = 0; i < output_count && error != nullptr; ++i)
    weft_tensor_free(std::exchange(outputs[i], nullptr));
  return error;
}
