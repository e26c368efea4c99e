#include "weft/runtime/session.h"

#include <functional>
#include <type_traits>
#include <utility>

#include "weft/runtime/controller.h"
#include "weft/runtime/inputs.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

Session::Session(std::shared_ptr<const Model> model, std::unique_ptr<Workspace> workspace)
    : model_(std::move(model)), workspace_(std::move(workspace)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

absl::StatusOr<Session> Session::Create(std::shared_ptr<const Model> model,
                                        SessionOptions options) {
  const LoadedProgram& loaded = model->loaded();
  WEFT_ASSIGN_OR_RETURN(auto workspace, Workspace::Create(loaded.shared_device(), options));
  Session session(std::move(model), std::move(workspace));
  WEFT_RETURN_IF_ERROR(session.LauncherOf(loaded).status());
  for (int i = 0; i < loaded.region_count(); ++i)
    WEFT_RETURN_IF_ERROR(session.LauncherOf(loaded.region(i)).status());
  return session;
}

absl::StatusOr<Session> Session::Open(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const auto device, opencl::Device::Open());
  WEFT_ASSIGN_OR_RETURN(auto model, Model::LoadFile(device, path));
  return Create(std::move(model));
}

absl::StatusOr<Launcher*> Session::LauncherOf(const LoadedProgram& part) {
  auto found = launchers_.find(&part);
  if (found == launchers_.end()) {
    WEFT_ASSIGN_OR_RETURN(Launcher launcher, Launcher::Create(part, *workspace_));
    found = launchers_.emplace(&part, std::make_unique<Launcher>(std::move(launcher))).first;
  }
  return found->second.get();
}

absl::StatusOr<Launcher*> Session::LauncherAt(const LoadedProgram& part, const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherOf(part));
  return launcher->IsPreparedFor(dims) ? launcher : LauncherOf(part.At(dims));
}

const RunStats& Session::last_run() const { return workspace_->stats(); }

MemoryUse Session::memory() const {
  MemoryUse use = {workspace_->arena().size(), workspace_->ports().size()};
  for (const auto& [part, launcher] : launchers_) use.arena_bytes += launcher->image_bytes();
  return use;
}

absl::Status Session::Reserve(const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const MemoryUse needed, model_->MemoryAt(dims));
  if (!model_->program().control.empty()) return workspace_->arena().Grow(needed.arena_bytes);
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(model_->loaded(), dims));
  return launcher->Prepare(dims, /*ports=*/true);
}

void Session::Trim() {
  for (auto& [part, launcher] : launchers_) launcher->Trim();
  workspace_->arena().Clear();
  workspace_->ports().Clear();
  workspace_->pool().Trim();
}

template <typename Result>
absl::StatusOr<std::vector<Result>> Session::Execute(absl::Span<const AnyTensor> inputs) {
  constexpr Destination kDestination =
      std::is_same_v<Result, HostTensor> ? Destination::kHost : Destination::kDevice;
  const LoadedProgram& loaded = model_->loaded();
  WEFT_RETURN_IF_ERROR(workspace_->lost());
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(loaded.program(), inputs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto* resident = std::get_if<DeviceTensor>(&inputs[i]);
    if (resident != nullptr && &resident->device() != &loaded.device())
      return Invalid("input ", Quote(model_->inputs()[i].name), " is on another device");
  }
  const auto enqueue = [&]() -> absl::StatusOr<std::vector<AnyTensor>> {
    WEFT_RETURN_IF_ERROR(workspace_->Begin());
    WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(loaded, dims));
    if (loaded.program().control.empty()) return launcher->Enqueue(dims, inputs, kDestination);
    return Controller(loaded, *workspace_, std::bind_front(&Session::LauncherAt, this), dims)
        .Run(inputs, kDestination);
  };
  absl::StatusOr<std::vector<AnyTensor>> outputs = enqueue();
  const absl::Status finished = workspace_->Wait();
  WEFT_RETURN_IF_ERROR(workspace_->lost());
  WEFT_RETURN_IF_ERROR(outputs.status());
  WEFT_RETURN_IF_ERROR(finished);
  std::vector<Result> results;
  results.reserve(outputs->size());
  for (AnyTensor& output : *outputs) results.push_back(std::get<Result>(std::move(output)));
  return results;
}

absl::StatusOr<std::vector<HostTensor>> Session::Run(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<AnyTensor> ordered,
                        OrderInputs(model_->program(), inputs));
  return RunToHost(ordered);
}

absl::StatusOr<std::vector<HostTensor>> Session::RunToHost(absl::Span<const AnyTensor> inputs) {
  return Execute<HostTensor>(inputs);
}

absl::StatusOr<std::vector<DeviceTensor>> Session::RunOnDevice(absl::Span<const AnyTensor> inputs) {
  return Execute<DeviceTensor>(inputs);
}

}  // namespace weft
