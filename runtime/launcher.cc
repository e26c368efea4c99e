#include "weft/runtime/launcher.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/runtime/arguments.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/trip_outputs.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

using Role = StepList::Role;

absl::StatusOr<Launcher> Launcher::Create(const LoadedSteps& loaded, Workspace& workspace) {
  const StepList& list = loaded.list();
  Launcher launcher(loaded, workspace);
  launcher.is_used_.resize(list.tensors.size());
  launcher.arguments_.resize(list.steps.size());
  launcher.rates_.resize(list.steps.size());
  launcher.is_changed_.resize(list.steps.size());
  for (const StepList::Step& step : list.steps) {
    std::optional<opencl::Kernel>& own = launcher.kernels_.emplace_back();
    if (!loaded.IsChained(step)) {
      WEFT_ASSIGN_OR_RETURN(own, loaded.CreateKernel(step));
    } else if (!workspace.chain()) {
      WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, loaded.CreateKernel(step));
      workspace.chain().emplace(std::move(kernel), loaded.device().info().compute_units,
                                workspace.diagnostics().profile);
    }
    launcher.first_faults_.push_back(workspace.AddFaults(step.faults));
    launcher.touches_port_.push_back(std::ranges::any_of(
        step.tensors, [&](int tensor) { return list.tensors[tensor].is_port(); }));
    for (const int tensor : step.tensors) launcher.is_used_[tensor] = true;
  }
  if (workspace.diagnostics().poison) launcher.lives_ = TensorBuffers(list);
  return launcher;
}

bool Launcher::FindChanges(const Geometry& next) {
  const StepList& list = loaded_->list();
  if (!geometry_ || !list.images.empty()) return false;
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    if (list.tensors[i].role == Role::kActivation &&
        (geometry_->offsets[i] != next.offsets[i] ||
         (geometry_->sizes[i] == 0) != (next.sizes[i] == 0)))
      return false;
  }
  for (size_t i = 0; i < list.steps.size(); ++i)
    is_changed_[i] = is_changed_[i] || geometry_->launches[i] != next.launches[i];
  return true;
}

absl::Status Launcher::Prepare(const Bindings& dims, bool ports) {
  if (!IsPreparedFor(dims)) {
    WEFT_ASSIGN_OR_RETURN(Geometry geometry, loaded_->GeometryAt(dims));
    if (!FindChanges(geometry)) arena_version_.reset();
    ports_version_.reset();
    geometry_.reset();
    WEFT_RETURN_IF_ERROR(images_.Fit(loaded_->list(), geometry));
    geometry_ = std::move(geometry);
  }
  WEFT_RETURN_IF_ERROR(workspace_->GrowArena(geometry_->arena_bytes));
  return workspace_->ports().Grow(ports ? geometry_->port_bytes : 0);
}

void Launcher::Trim() {
  geometry_.reset();
  images_.Clear();
}

absl::Status Launcher::Begin(const Bindings& dims, bool ports) {
  WEFT_RETURN_IF_ERROR(Prepare(dims, ports));
  for (std::vector<uint64_t>& known : arguments_) known.clear();
  if (arena_version_ == workspace_->arena().version()) return absl::OkStatus();
  arena_version_.reset();
  const StepList& list = loaded_->list();
  WEFT_ASSIGN_OR_RETURN(addresses_, loaded_->WeightAddresses());
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    if (list.tensors[i].image >= 0) {
      addresses_[i].buffer = images_.ImageOf(list, static_cast<int>(i));
    } else if (list.tensors[i].role == Role::kActivation && geometry_->sizes[i] > 0) {
      addresses_[i] = workspace_->arena().At(geometry_->offsets[i]);
    }
  }
  return absl::OkStatus();
}

bool Launcher::ReadsInPlace(const HostTensor& input) const {
  const int64_t alignment = loaded_->unaligned_inputs() ? SizeOf(input.dtype()) : kTensorAlignment;
  return workspace_->Lends(std::ssize(input.bytes())) &&
         reinterpret_cast<uintptr_t>(input.bytes().data()) % alignment == 0;
}

absl::StatusOr<std::map<int, AnyTensor>> Launcher::PlacePorts(absl::Span<const AnyTensor> inputs,
                                                              Destination destination) {
  const StepList& list = loaded_->list();
  std::map<int, AnyTensor> apart;
  const auto place = [&](int tensor, const Dims& dims) -> absl::Status {
    if (destination == Destination::kHost) {
      const bool empty = geometry_->sizes[tensor] == 0;
      addresses_[tensor] =
          empty ? DeviceAddress() : workspace_->ports().At(geometry_->offsets[tensor]);
      return absl::OkStatus();
    }
    WEFT_ASSIGN_OR_RETURN(DeviceTensor made,
                          workspace_->pool().Allocate(list.tensors[tensor].dtype, dims));
    addresses_[tensor] = {made.buffer()};
    apart.emplace(tensor, std::move(made));
    return absl::OkStatus();
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int tensor = list.inputs[i];
    const bool is_output = std::ranges::count(list.outputs, tensor, &StepList::Output::tensor) > 0;
    if (const auto* resident = std::get_if<DeviceTensor>(&inputs[i])) {
      addresses_[tensor] = {resident->buffer()};
      apart.emplace(tensor, *resident);
    } else if (const auto& host = std::get<HostTensor>(inputs[i]);
               !is_output && ReadsInPlace(host)) {
      WEFT_ASSIGN_OR_RETURN(addresses_[tensor], workspace_->Lend(host, /*writable=*/false));
      apart.emplace(tensor, host);
    } else if (is_used_[tensor] || is_output) {
      WEFT_RETURN_IF_ERROR(place(tensor, DimsOf(inputs[i])));
      WEFT_RETURN_IF_ERROR(workspace_->Write(addresses_[tensor], host));
    }
  }
  for (size_t i = 0; i < list.outputs.size(); ++i) {
    const int tensor = list.outputs[i].tensor;
    const Dims& dims = geometry_->output_dims[i];
    if (apart.contains(tensor) || list.tensors[tensor].role == Role::kInput) continue;
    if (list.tensors[tensor].role == Role::kOutput && destination == Destination::kHost &&
        workspace_->Lends(geometry_->sizes[tensor])) {
      WEFT_ASSIGN_OR_RETURN(const HostTensor host,
                            workspace_->host_pool().Allocate(list.tensors[tensor].dtype, dims));
      WEFT_ASSIGN_OR_RETURN(addresses_[tensor], workspace_->Lend(host, /*writable=*/true));
      apart.emplace(tensor, host);
    } else if (list.tensors[tensor].role == Role::kOutput) {
      WEFT_RETURN_IF_ERROR(place(tensor, dims));
    } else if (destination == Destination::kDevice) {
      WEFT_ASSIGN_OR_RETURN(DeviceTensor copy,
                            workspace_->pool().Allocate(list.tensors[tensor].dtype, dims));
      WEFT_RETURN_IF_ERROR(
          workspace_->Copy(addresses_[tensor], {copy.buffer()}, geometry_->sizes[tensor]));
      apart.emplace(tensor, std::move(copy));
    }
  }
  return apart;
}

// Before `step`, fills the activations that it is the first to touch, and those that have just
// died.
absl::Status Launcher::Poison(int64_t step) {
  opencl::Queue& queue = workspace_->queue();
  for (size_t i = 0; i < lives_.size(); ++i) {
    const StepList::Tensor& tensor = loaded_->list().tensors[i];
    if (tensor.role == Role::kActivation &&
        (lives_[i].first_use == step || lives_[i].last_use == step - 1)) {
      WEFT_RETURN_IF_ERROR(
          tensor.is_texture()
              ? queue.FillImage(addresses_[i].buffer, NAN)
              : queue.Fill(addresses_[i].buffer, addresses_[i].offset, geometry_->sizes[i], 0xff));
    }
  }
  return absl::OkStatus();
}

absl::Status Launcher::Launch() {
  const StepList& list = loaded_->list();
  for (size_t first = 0, end = 0; first < list.steps.size(); first = end) {
    end = EndOfRun(list, first);
    if (!lives_.empty()) WEFT_RETURN_IF_ERROR(Poison(static_cast<int64_t>(first)));
    for (int32_t band = 0; band < geometry_->launches[first].bands; ++band) {
      for (size_t i = first; i < end; ++i) WEFT_RETURN_IF_ERROR(LaunchStep(i, band));
    }
  }
  return absl::OkStatus();
}

absl::Status Launcher::LaunchAlone(size_t i, int32_t band, opencl::Event* event) {
  const StepList::Step& step = loaded_->list().steps[i];
  const Geometry::Launch& launch = geometry_->launches[i];
  opencl::Kernel& kernel = *kernels_[i];
  if (!arena_version_ || is_changed_[i] || (!ports_version_ && touches_port_[i]) ||
      launch.bands > 1) {
    WEFT_RETURN_IF_ERROR(SetArguments(kernel, loaded_->list(), step, addresses_, launch,
                                      workspace_->status_buffer(), first_faults_[i], band,
                                      &arguments_[i]));
    is_changed_[i] = false;
  }
  return opencl::QueueAccess::LaunchFolded(workspace_->queue(), kernel, launch.work_items,
                                           loaded_->KernelOf(step).work_group_size, event);
}

absl::Status Launcher::AddToChain(size_t i, int32_t band) {
  const StepList::Step& step = loaded_->list().steps[i];
  workspace_->MakeRoomInChain(step.tensors.size());
  return workspace_->chain()->Add(step, addresses_, geometry_->launches[i],
                                  workspace_->status_buffer(), first_faults_[i], band);
}

absl::Status Launcher::LaunchStep(size_t i, int32_t band) {
  const StepList& list = loaded_->list();
  const StepList::Step& step = list.steps[i];
  const Geometry::Launch& launch = geometry_->launches[i];
  if (launch.work_items <= 0) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(
      workspace_->Pace(rates_[i], static_cast<double>(launch.flops) +
                                      4 * static_cast<double>(geometry_->sizes[step.tensors[0]])));
  if (!step.faults.empty()) workspace_->WatchForFaults();
  opencl::Event* event = nullptr;
  if (workspace_->diagnostics().profile) {
    RunStats::Step entry = {&step, loaded_->KernelOf(step).name, 0, launch.flops};
    for (const int tensor : std::set(step.tensors.begin(), step.tensors.end()))
      entry.bytes += geometry_->sizes[tensor] / launch.bands;
    event = workspace_->Profile(entry);
  }
  const absl::Status launched = kernels_[i] ? LaunchAlone(i, band, event) : AddToChain(i, band);
  if (!launched.ok()) return Annotate(launched, "the kernel for ", Quote(step.label));
  const int64_t launches = ++workspace_->stats().kernel_launches;
  if (loaded_->flush_interval() > 0 && launches % loaded_->flush_interval() == 0)
    WEFT_RETURN_IF_ERROR(workspace_->queue().Flush());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<AnyTensor>> Launcher::Enqueue(const Bindings& dims,
                                                         absl::Span<const AnyTensor> inputs,
                                                         Destination destination) {
  const StepList& list = loaded_->list();
  WEFT_RETURN_IF_ERROR(Begin(dims, destination == Destination::kHost));
  WEFT_ASSIGN_OR_RETURN(auto apart, PlacePorts(inputs, destination));
  if (!apart.empty() || ports_version_ != workspace_->ports().version()) ports_version_.reset();
  WEFT_RETURN_IF_ERROR(Launch());
  arena_version_ = workspace_->arena().version();
  if (apart.empty()) ports_version_ = workspace_->ports().version();

  std::vector<AnyTensor> outputs;
  for (size_t i = 0; i < list.outputs.size(); ++i) {
    const int tensor = list.outputs[i].tensor;
    if (destination == Destination::kDevice) {
      outputs.push_back(apart.at(tensor));
      continue;
    }
    // If it is named again, that output is a copy.
    if (const auto own = apart.extract(tensor);
        own && std::holds_alternative<HostTensor>(own.mapped())) {
      WEFT_RETURN_IF_ERROR(workspace_->Reclaim(std::get<HostTensor>(own.mapped())));
      outputs.push_back(own.mapped());
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          workspace_->Read(addresses_[tensor], list.tensors[tensor].dtype,
                                           geometry_->output_dims[i]));
  }
  return outputs;
}

absl::StatusOr<std::vector<AnyTensor>> Launcher::Repeat(const Bindings& dims,
                                                        absl::Span<const AnyTensor> inputs,
                                                        const Repetition& trips) {
  const StepList& list = loaded_->list();
  if (trips.count < 1 || trips.carried < 0 || !dims.contains(trips.number) ||
      trips.carried > std::min(std::ssize(list.inputs), std::ssize(list.outputs)))
    return Invalid("the program has a malformed loop");
  WEFT_RETURN_IF_ERROR(Begin(dims, /*ports=*/false));
  ports_version_.reset();
  for (size_t i = 0; i < inputs.size(); ++i)
    addresses_[list.inputs[i]] = {std::get<DeviceTensor>(inputs[i]).buffer()};
  WEFT_ASSIGN_OR_RETURN(
      const TripOutputs outputs,
      TripOutputs::Create(list, *geometry_, trips.count, trips.carried, *workspace_));
  const int64_t first = dims.at(trips.number);
  for (int64_t trip = 0; trip < trips.count; ++trip) {
    WEFT_RETURN_IF_ERROR(workspace_->PaceTrip());
    geometry_->dims[trips.number] = first + trip;
    WEFT_RETURN_IF_ERROR(loaded_->UpdateScalars(*geometry_));
    is_changed_.assign(is_changed_.size(), true);
    outputs.Place(trip, addresses_);
    WEFT_RETURN_IF_ERROR(Launch());
    arena_version_ = workspace_->arena().version();
    WEFT_RETURN_IF_ERROR(outputs.PassOn(trip, addresses_));
  }
  return outputs.Results();
}

}  // namespace weft
