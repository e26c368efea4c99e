#include "weft/weft.h"

#include <algorithm>
#include <cstring>

#include "weft/api/c/handles.h"
#include "weft/support/status.h"
#include "weft/support/version.h"
#include "weft/tensor/dtype_count.h"

namespace {

using weft::AnyTensor;
using weft::HostTensor;
using weft::c::Call;
using weft::c::Make;

const weft_port* PortAt(const std::vector<weft_port>& ports, size_t position) {
  return position < ports.size() ? &ports[position] : nullptr;
}

absl::StatusOr<std::vector<AnyTensor>> Unwrap(weft_tensor* const* inputs, size_t count) {
  std::vector<AnyTensor> given;
  for (size_t i = 0; i < count; ++i) {
    if (inputs == nullptr || inputs[i] == nullptr) return weft::Invalid("input ", i, " is NULL");
    given.push_back(inputs[i]->tensor);
  }
  return given;
}

absl::Status CheckOutputCount(size_t wanted, size_t count) {
  return count == wanted ? absl::OkStatus()
                         : weft::Invalid("the model has ", wanted, " outputs, not ", count);
}

template <typename Tensor>
absl::Status HandOver(const absl::StatusOr<std::vector<Tensor>>& results, weft_tensor** outputs,
                      size_t count) {
  WEFT_RETURN_IF_ERROR(results.status());
  WEFT_RETURN_IF_ERROR(CheckOutputCount(results->size(), count));
  std::vector<std::unique_ptr<weft_tensor>> made;
  for (const Tensor& result : *results)
    made.push_back(std::make_unique<weft_tensor>(weft_tensor{result}));
  for (size_t i = 0; i < count; ++i) outputs[i] = made[i].release();
  return absl::OkStatus();
}

template <typename Method>
weft_error* Run(Method run, weft_session* session, weft_tensor* const* inputs, size_t input_count,
                weft_tensor** outputs, size_t output_count) {
  if (outputs != nullptr) std::fill_n(outputs, output_count, nullptr);
  return Call({session, static_cast<const void*>(outputs)}, [&]() -> absl::Status {
    WEFT_RETURN_IF_ERROR(CheckOutputCount(session->session.model().outputs().size(), output_count));
    WEFT_ASSIGN_OR_RETURN(const auto given, Unwrap(inputs, input_count));
    return HandOver((session->session.*run)(given), outputs, output_count);
  });
}

template <typename Method>
weft_error* Start(Method start, weft_session* session, weft_tensor* const* inputs,
                  size_t input_count, weft_run** run) {
  return Make({session}, run, [&] {
    const auto given = Unwrap(inputs, input_count);
    return given.ok() ? (session->session.*start)(*given) : given.status();
  });
}

}  // namespace

const char* weft_version(void) { return weft::kVersion; }

size_t weft_dtype_size(weft_dtype dtype) {
  return dtype >= 0 && dtype < weft::kDTypeCount ? SizeOf(static_cast<weft::DType>(dtype)) : 0;
}

const char* weft_error_message(const weft_error* error) { return error->message.c_str(); }
weft_error_kind weft_error_get_kind(const weft_error* error) { return error->kind; }

weft_error* weft_device_open(const char* selector, const char* cache_folder, weft_device** device) {
  return Make({}, device, [&] {
    return weft::opencl::Device::Open(selector != nullptr ? selector : "",
                                      weft::c::CacheIn(cache_folder));
  });
}

const char* weft_device_name(const weft_device* device) {
  return device->device->info().name.c_str();
}
void weft_device_free(weft_device* device) { delete device; }

weft_error* weft_model_load_file(const weft_device* device, const char* path, weft_model** model) {
  return Make({device, path}, model, [&] { return weft::Model::LoadFile(device->device, path); });
}

weft_error* weft_model_load_memory(const weft_device* device, const void* bytes, size_t size,
                                   weft_model** model) {
  return Make({device, bytes}, model, [&] {
    return weft::Model::LoadBytes(device->device, {static_cast<const char*>(bytes), size});
  });
}

size_t weft_model_input_count(const weft_model* model) { return model->inputs.size(); }
size_t weft_model_output_count(const weft_model* model) { return model->outputs.size(); }
const weft_port* weft_model_input(const weft_model* model, size_t position) {
  return PortAt(model->inputs, position);
}
const weft_port* weft_model_output(const weft_model* model, size_t position) {
  return PortAt(model->outputs, position);
}
void weft_model_free(weft_model* model) { delete model; }

const char* weft_port_name(const weft_port* port) { return port->port.name.c_str(); }
weft_dtype weft_port_dtype(const weft_port* port) {
  return static_cast<weft_dtype>(port->port.dtype);
}
size_t weft_port_rank(const weft_port* port) { return port->port.shape.size(); }

int64_t weft_port_dim(const weft_port* port, size_t axis) {
  return axis < weft_port_rank(port) ? port->port.shape[axis].AsConstant().value_or(-1) : -1;
}

const char* weft_port_dim_name(const weft_port* port, size_t axis) {
  return axis < weft_port_rank(port) && weft_port_dim(port, axis) < 0
             ? port->dim_names[axis].c_str()
             : nullptr;
}

weft_error* weft_tensor_over_memory(weft_dtype dtype, const int64_t* dims, size_t rank,
                                    const void* bytes, size_t size, weft_tensor** tensor) {
  if (size == 0) bytes = "";
  return Make({bytes}, tensor, [&]() -> absl::StatusOr<HostTensor> {
    WEFT_ASSIGN_OR_RETURN(const weft::DType type, weft::c::ToDType(dtype));
    WEFT_ASSIGN_OR_RETURN(weft::Dims shape, weft::c::ToDims(dims, rank));
    return HostTensor::FromBytes(type, std::move(shape),
                                 {{static_cast<const char*>(bytes), size}, nullptr});
  });
}

weft_dtype weft_tensor_dtype(const weft_tensor* tensor) {
  return static_cast<weft_dtype>(DTypeOf(tensor->tensor));
}
size_t weft_tensor_rank(const weft_tensor* tensor) { return DimsOf(tensor->tensor).size(); }
const int64_t* weft_tensor_dims(const weft_tensor* tensor) { return DimsOf(tensor->tensor).data(); }
size_t weft_tensor_bytes(const weft_tensor* tensor) {
  return *weft::ByteSize(DTypeOf(tensor->tensor), DimsOf(tensor->tensor));
}

const void* weft_tensor_data(const weft_tensor* tensor) {
  const auto* host = std::get_if<HostTensor>(&tensor->tensor);
  return host != nullptr ? host->bytes().data() : nullptr;
}

weft_error* weft_tensor_read(const weft_tensor* tensor, void* bytes, size_t size) {
  return Call({tensor, size > 0 ? bytes : tensor}, [&]() -> absl::Status {
    if (size != weft_tensor_bytes(tensor))
      return weft::Invalid("the tensor has ", weft_tensor_bytes(tensor), " bytes, not ", size);
    WEFT_ASSIGN_OR_RETURN(const HostTensor host, ToHost(tensor->tensor));
    if (size > 0) std::memmove(bytes, host.bytes().data(), size);
    return absl::OkStatus();
  });
}

void weft_tensor_free(weft_tensor* tensor) { delete tensor; }

weft_error* weft_session_create(const weft_model* model, weft_session** session) {
  return Make({model}, session, [&] { return weft::Session::Create(model->model); });
}

weft_error* weft_session_run(weft_session* session, weft_tensor* const* inputs, size_t input_count,
                             weft_tensor** outputs, size_t output_count) {
  return Run(&weft::Session::RunToHost, session, inputs, input_count, outputs, output_count);
}

weft_error* weft_session_run_on_device(weft_session* session, weft_tensor* const* inputs,
                                       size_t input_count, weft_tensor** outputs,
                                       size_t output_count) {
  return Run(&weft::Session::RunOnDevice, session, inputs, input_count, outputs, output_count);
}

weft_error* weft_session_start(weft_session* session, weft_tensor* const* inputs,
                               size_t input_count, weft_run** run) {
  return Start(&weft::Session::StartToHost, session, inputs, input_count, run);
}

weft_error* weft_session_start_on_device(weft_session* session, weft_tensor* const* inputs,
                                         size_t input_count, weft_run** run) {
  return Start(&weft::Session::StartOnDevice, session, inputs, input_count, run);
}

void weft_run_cancel(const weft_run* run) {
  if (run != nullptr) std::visit([](const auto& pending) { pending.Cancel(); }, run->run);
}

int weft_run_wait_for(const weft_run* run, int64_t milliseconds) {
  const std::chrono::milliseconds timeout(std::max<int64_t>(milliseconds, 0));
  return std::visit([&](const auto& pending) { return pending.WaitFor(timeout) ? 1 : 0; },
                    run->run);
}

weft_error* weft_run_wait(const weft_run* run, weft_tensor** outputs, size_t output_count) {
  if (outputs != nullptr) std::fill_n(outputs, output_count, nullptr);
  return Call({run, static_cast<const void*>(outputs)}, [&] {
    return std::visit(
        [&](const auto& pending) { return HandOver(pending.Wait(), outputs, output_count); },
        run->run);
  });
}

void weft_run_free(weft_run* run) { delete run; }

weft_error* weft_session_reset_state(weft_session* session) {
  return Call({session}, [&] { return session->session.ResetState(); });
}

weft_error* weft_session_truncate_state(weft_session* session, int64_t length) {
  return Call({session}, [&] { return session->session.TruncateState(length); });
}

void weft_session_trim(weft_session* session) { session->session.Trim(); }
void weft_session_free(weft_session* session) { delete session; }
