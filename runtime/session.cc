#include "weft/runtime/session.h"

#include <cmath>
#include <utility>

#include "weft/runtime/arguments.h"
#include "weft/runtime/inputs.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Repeated, this makes a status above the number of any fault.
constexpr uint8_t kNoFaultByte = 0x7f;

}  // namespace

Session::Session(std::shared_ptr<const Model> model, SessionOptions options, opencl::Queue queue)
    : model_(std::move(model)),
      options_(options),
      queue_(std::move(queue)),
      arena_(model_->device()),
      ports_(model_->device()),
      images_(model_->device()) {}

absl::StatusOr<Session> Session::Create(std::shared_ptr<const Model> model,
                                        SessionOptions options) {
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue,
                        opencl::Queue::Create(model->device(), options.profile));
  Session session(std::move(model), options, std::move(queue));
  WEFT_ASSIGN_OR_RETURN(session.status_, session.model_->device().Allocate(Program::kAlignment));
  for (const Program::Step& step : session.model_->program().steps) {
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, session.model_->CreateKernel(step));
    session.kernels_.push_back(std::move(kernel));
    for (const std::string& fault : step.faults) session.faults_.push_back(&fault);
  }
  if (options.poison) session.lives_ = TensorBuffers(session.model_->program());
  return session;
}

absl::StatusOr<Session*> Session::For(const Bindings& dims) {
  const Model& model = geometry_ && geometry_->dims == dims ? *model_ : model_->At(dims);
  if (&model == model_.get()) return this;
  if (fallback_ == nullptr) {
    WEFT_ASSIGN_OR_RETURN(Session session,
                          Create(std::shared_ptr<const Model>(model_, &model), options_));
    fallback_ = std::make_unique<Session>(std::move(session));
  }
  return fallback_.get();
}

MemoryUse Session::memory() const {
  const MemoryUse other = fallback_ != nullptr ? fallback_->memory() : MemoryUse();
  return {arena_.size() + images_.size() + other.arena_bytes, ports_.size() + other.port_bytes};
}

absl::Status Session::Reserve(const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(Session* const session, For(dims));
  return session->Prepare(dims);
}

absl::Status Session::Prepare(const Bindings& dims) {
  const Program& program = model_->program();
  WEFT_ASSIGN_OR_RETURN(Geometry geometry, model_->GeometryAt(dims));
  geometry_.reset();
  WEFT_RETURN_IF_ERROR(arena_.Grow(geometry.arena_bytes));
  WEFT_RETURN_IF_ERROR(ports_.Grow(geometry.port_bytes));
  WEFT_RETURN_IF_ERROR(images_.Fit(program, geometry));
  WEFT_ASSIGN_OR_RETURN(const Weights* weights, model_->weights());
  addresses_ = weights->addresses();
  for (size_t i = 0; i < program.tensors.size(); ++i) {
    const Program::Role role = program.tensors[i].role;
    if (program.tensors[i].image >= 0)
      addresses_[i].buffer = images_.ImageOf(program, static_cast<int>(i));
    if (role == Program::Role::kWeight || program.tensors[i].is_texture() || geometry.sizes[i] == 0)
      continue;
    addresses_[i] = (role == Program::Role::kActivation ? arena_ : ports_).At(geometry.offsets[i]);
  }
  int32_t first_fault = 0;
  for (size_t i = 0; i < program.steps.size(); ++i) {
    const Program::Step& step = program.steps[i];
    WEFT_RETURN_IF_ERROR(SetArguments(kernels_[i], program, step, addresses_, geometry.launches[i],
                                      status_.get(), first_fault));
    first_fault += static_cast<int32_t>(step.faults.size());
  }
  geometry_ = std::move(geometry);
  return absl::OkStatus();
}

void Session::Trim() {
  geometry_.reset();
  arena_.Clear();
  ports_.Clear();
  images_.Clear();
  fallback_.reset();
}

// Before `step`, fills the activations that it is the first to touch, and those that have just
// died.
absl::Status Session::Poison(const Geometry& geometry, int64_t step) {
  for (size_t i = 0; i < lives_.size(); ++i) {
    if (model_->program().tensors[i].role == Program::Role::kActivation &&
        (lives_[i].first_use == step || lives_[i].last_use == step - 1)) {
      WEFT_RETURN_IF_ERROR(
          model_->program().tensors[i].is_texture()
              ? queue_.FillImage(addresses_[i].buffer, NAN)
              : queue_.Fill(addresses_[i].buffer, addresses_[i].offset, geometry.sizes[i], 0xff));
    }
  }
  return absl::OkStatus();
}

absl::Status Session::Enqueue(const Geometry& geometry, const NamedTensors& inputs,
                              std::vector<HostTensor>& outputs, std::vector<opencl::Event>& events,
                              int32_t& fault) {
  const Program& program = model_->program();
  if (!faults_.empty())
    WEFT_RETURN_IF_ERROR(queue_.Fill(status_.get(), 0, sizeof(fault), kNoFaultByte));
  for (const Program::Port& port : program.inputs) {
    const DeviceAddress& address = addresses_[port.tensor];
    WEFT_RETURN_IF_ERROR(
        queue_.Write(address.buffer, address.offset, inputs.at(port.name).bytes()));
  }
  for (size_t i = 0; i < program.steps.size(); ++i) {
    const Program::Step& step = program.steps[i];
    const int32_t work_items = geometry.launches[i].work_items;
    if (options_.poison) WEFT_RETURN_IF_ERROR(Poison(geometry, static_cast<int64_t>(i)));
    if (work_items <= 0) continue;
    const absl::Status launched =
        queue_.Launch(kernels_[i], work_items, program.kernels[step.kernel].work_group_size,
                      options_.profile ? &events[i] : nullptr);
    if (!launched.ok()) return Annotate(launched, "the kernel for ", Quote(step.label));
    ++stats_.kernel_launches;
    if (program.flush_interval > 0 && stats_.kernel_launches % program.flush_interval == 0)
      WEFT_RETURN_IF_ERROR(queue_.Flush());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const DeviceAddress& address = addresses_[program.outputs[i].tensor];
    WEFT_RETURN_IF_ERROR(queue_.Read(address.buffer, address.offset, std::ssize(outputs[i].bytes()),
                                     outputs[i].mutable_data()));
  }
  return faults_.empty() ? absl::OkStatus() : queue_.Read(status_.get(), 0, sizeof(fault), &fault);
}

absl::StatusOr<std::vector<HostTensor>> Session::Run(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(model_->program(), inputs));
  WEFT_ASSIGN_OR_RETURN(Session* const session, For(dims));
  absl::StatusOr<std::vector<HostTensor>> outputs = session->RunAt(dims, inputs);
  if (session != this) stats_ = session->stats_;
  return outputs;
}

absl::StatusOr<std::vector<HostTensor>> Session::RunAt(const Bindings& dims,
                                                       const NamedTensors& inputs) {
  const Program& program = model_->program();
  if (!geometry_ || geometry_->dims != dims) WEFT_RETURN_IF_ERROR(Prepare(dims));
  std::vector<HostTensor> outputs;
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          HostTensor::Zeros(program.tensors[program.outputs[i].tensor].dtype,
                                            geometry_->output_dims[i]));
  }
  stats_ = {};
  std::vector<opencl::Event> events(options_.profile ? program.steps.size() : 0);
  int32_t fault = INT32_MAX;
  absl::Status status = Enqueue(*geometry_, inputs, outputs, events, fault);
  status.Update(queue_.Finish());  // Even after an error, since commands hold host pointers.
  WEFT_RETURN_IF_ERROR(status);
  if (fault >= 0 && fault < std::ssize(faults_)) return Invalid(*faults_[fault]);
  for (const opencl::Event& event : events) {
    WEFT_ASSIGN_OR_RETURN(stats_.step_milliseconds.emplace_back(),
                          event.get() == nullptr ? 0.0 : queue_.Milliseconds(event));
  }
  return outputs;
}

}  // namespace weft
