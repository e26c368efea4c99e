#include "weft/runtime/session.h"

#include <functional>
#include <utility>

#include "weft/runtime/controller.h"
#include "weft/runtime/inputs.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

template <typename T>
std::vector<T> Unwrap(std::vector<AnyTensor> tensors) {
  std::vector<T> unwrapped;
  unwrapped.reserve(tensors.size());
  for (AnyTensor& tensor : tensors) unwrapped.push_back(std::get<T>(std::move(tensor)));
  return unwrapped;
}

}  // namespace

absl::StatusOr<Session> Session::Create(std::shared_ptr<const Model> model,
                                        SessionOptions options) {
  WEFT_ASSIGN_OR_RETURN(auto workspace, Workspace::Create(model->device_, options));
  Session session(std::move(model), std::move(workspace));
  WEFT_RETURN_IF_ERROR(session.LauncherOf(*session.model_).status());
  for (int i = 0; i < session.model_->region_count(); ++i)
    WEFT_RETURN_IF_ERROR(session.LauncherOf(session.model_->region(i)).status());
  return session;
}

absl::StatusOr<Launcher*> Session::LauncherOf(const Model& model) {
  auto found = launchers_.find(&model);
  if (found == launchers_.end()) {
    WEFT_ASSIGN_OR_RETURN(Launcher launcher, Launcher::Create(model, *workspace_));
    found = launchers_.emplace(&model, std::move(launcher)).first;
  }
  return &found->second;
}

absl::StatusOr<Launcher*> Session::LauncherAt(const Model& model, const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherOf(model));
  return launcher->IsPreparedFor(dims) ? launcher : LauncherOf(model.At(dims));
}

MemoryUse Session::memory() const {
  MemoryUse use = {workspace_->arena().size(), workspace_->ports().size()};
  for (const auto& [model, launcher] : launchers_) use.arena_bytes += launcher.image_bytes();
  return use;
}

absl::Status Session::Reserve(const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const MemoryUse needed, model_->MemoryAt(dims));
  if (!model_->program().control.empty()) return workspace_->arena().Grow(needed.arena_bytes);
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(*model_, dims));
  return launcher->Prepare(dims, /*ports=*/true);
}

void Session::Trim() {
  for (auto& [model, launcher] : launchers_) launcher.Trim();
  workspace_->arena().Clear();
  workspace_->ports().Clear();
  workspace_->pool().Trim();
}

absl::StatusOr<std::vector<AnyTensor>> Session::Execute(absl::Span<const AnyTensor> inputs,
                                                        Destination destination) {
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(model_->program(), inputs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto* resident = std::get_if<DeviceTensor>(&inputs[i]);
    if (resident != nullptr && &resident->device() != &model_->device())
      return Invalid("input ", Quote(model_->program().inputs[i].name), " is on another device");
  }
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(*model_, dims));
  WEFT_RETURN_IF_ERROR(workspace_->Begin());
  absl::StatusOr<std::vector<AnyTensor>> outputs =
      model_->program().control.empty()
          ? launcher->Enqueue(dims, inputs, destination)
          : Controller(*model_, *workspace_, std::bind_front(&Session::LauncherAt, this), dims)
                .Run(inputs, destination);
  const absl::Status finished = workspace_->Wait();
  return finished.ok() || !outputs.ok() ? std::move(outputs) : finished;
}

absl::StatusOr<std::vector<HostTensor>> Session::Run(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<AnyTensor> ordered,
                        OrderInputs(model_->program(), inputs));
  WEFT_ASSIGN_OR_RETURN(std::vector<AnyTensor> outputs, Execute(ordered, Destination::kHost));
  return Unwrap<HostTensor>(std::move(outputs));
}

absl::StatusOr<std::vector<DeviceTensor>> Session::RunOnDevice(absl::Span<const AnyTensor> inputs) {
  WEFT_ASSIGN_OR_RETURN(std::vector<AnyTensor> outputs, Execute(inputs, Destination::kDevice));
  return Unwrap<DeviceTensor>(std::move(outputs));
}

}  // namespace weft
