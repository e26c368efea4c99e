#include "weft/runtime/engine.h"

#include <functional>
#include <set>
#include <utility>

#include "weft/opencl/driver.h"
#include "weft/runtime/controller.h"
#include "weft/runtime/inputs.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Control may return an input, or one tensor twice. Each output is then given memory of its own.
absl::Status SetApart(absl::Span<const AnyTensor> inputs, std::vector<AnyTensor>& outputs) {
  std::set<const char*> taken;
  for (const AnyTensor& input : inputs) {
    if (const auto* host = std::get_if<HostTensor>(&input)) taken.insert(host->bytes().data());
  }
  for (AnyTensor& output : outputs) {
    auto* host = std::get_if<HostTensor>(&output);
    if (host == nullptr || taken.insert(host->bytes().data()).second) continue;
    WEFT_ASSIGN_OR_RETURN(HostTensor copy, HostTensor::Zeros(host->dtype(), host->dims()));
    host->bytes().copy(copy.mutable_data(), host->bytes().size());
    *host = std::move(copy);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Session> Engine::NewSession(std::shared_ptr<const Model> model,
                                           SessionOptions options, Diagnostics diagnostics) {
  const LoadedProgram& loaded = LoadedProgram::Of(*model);
  WEFT_ASSIGN_OR_RETURN(auto workspace,
                        Workspace::Create(loaded.shared_device(), options, diagnostics));
  std::shared_ptr<Engine> engine(new Engine(std::move(model), std::move(workspace)));
  for (size_t i = 0; i < loaded.program().regions.size(); ++i)
    WEFT_RETURN_IF_ERROR(engine->LauncherOf(loaded.main(i)).status());
  return Session(std::move(engine));
}

absl::StatusOr<Engine::Turn> Engine::TakeTurn() {
  WEFT_RETURN_IF_ERROR(opencl::CheckNotForked());
  if (busy_.exchange(true))
    return absl::FailedPreconditionError("the session has a run that has not ended");
  return Turn(&busy_, [](std::atomic<bool>* busy) { *busy = false; });
}

absl::StatusOr<Launcher*> Engine::LauncherOf(const LoadedSteps& steps) {
  auto found = launchers_.find(&steps);
  if (found == launchers_.end()) {
    WEFT_ASSIGN_OR_RETURN(Launcher launcher, Launcher::Create(steps, *workspace_));
    found = launchers_.emplace(&steps, std::move(launcher)).first;
  }
  return &found->second;
}

absl::StatusOr<Launcher*> Engine::LauncherAt(size_t region, const Bindings& dims) {
  const LoadedProgram& loaded = LoadedProgram::Of(*model_);
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherOf(loaded.main(region)));
  return launcher->IsPreparedFor(dims) ? launcher : LauncherOf(loaded.At(region, dims));
}

MemoryUse Engine::memory() const {
  MemoryUse use = {workspace_->arena().size(), workspace_->ports().size()};
  for (const auto& [part, launcher] : launchers_) use.arena_bytes += launcher.image_bytes();
  return use;
}

absl::Status Engine::Reserve(const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const MemoryUse needed, model_->MemoryAt(dims));
  if (ProgramOf(*model_).control) return workspace_->GrowArena(needed.arena_bytes);
  const Bindings all = WithFreshState(ProgramOf(*model_), dims);
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(0, all));
  return launcher->Prepare(all, /*ports=*/ProgramOf(*model_).states.empty());
}

void Engine::Trim() {
  for (auto& [part, launcher] : launchers_) launcher.Trim();
  workspace_->arena().Clear();
  workspace_->ports().Clear();
  workspace_->pool().Trim();
  workspace_->host_pool().Trim();
}

absl::StatusOr<AnyTensor> Engine::Readable(const AnyTensor& input) {
  const auto* resident = std::get_if<DeviceTensor>(&input);
  if (resident == nullptr || resident->readable_) return input;
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(resident->dtype(), resident->dims()));
  WEFT_ASSIGN_OR_RETURN(DeviceTensor copy,
                        workspace_->pool().Allocate(resident->dtype(), resident->dims()));
  WEFT_RETURN_IF_ERROR(workspace_->queue().Copy(resident->buffer(), 0, copy.buffer(), 0, size));
  return copy;
}

absl::StatusOr<std::vector<AnyTensor>> Engine::Enqueue(absl::Span<const AnyTensor> inputs,
                                                       const Bindings& dims,
                                                       Destination destination) {
  WEFT_RETURN_IF_ERROR(workspace_->CheckNotCancelled());
  std::vector<AnyTensor> readable;
  for (const AnyTensor& input : inputs) {
    WEFT_ASSIGN_OR_RETURN(readable.emplace_back(), Readable(input));
  }
  const LoadedProgram& loaded = LoadedProgram::Of(*model_);
  if (loaded.program().control) {
    return Controller(loaded, *workspace_, std::bind_front(&Engine::LauncherAt, this), dims)
        .Run(readable, destination);
  }
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, LauncherAt(0, dims));
  return launcher->Enqueue(dims, readable, destination);
}

absl::StatusOr<std::vector<AnyTensor>> Engine::EnqueueWithState(
    absl::Span<const AnyTensor> inputs, Bindings dims, Destination destination,
    std::vector<State::Entry>& prepared) {
  if (ProgramOf(*model_).states.empty()) return Enqueue(inputs, dims, destination);
  WEFT_ASSIGN_OR_RETURN(prepared, state_.Prepare(dims));
  std::vector<AnyTensor> all(inputs.begin(), inputs.end());
  for (const State::Entry& entry : prepared) all.emplace_back(entry.tensor);
  WEFT_ASSIGN_OR_RETURN(all, Enqueue(all, dims, Destination::kDevice));
  for (size_t i = 0; i < all.size() - prepared.size() && destination == Destination::kHost; ++i) {
    const auto output = std::get<DeviceTensor>(all[i]);
    WEFT_ASSIGN_OR_RETURN(all[i],
                          workspace_->Read({output.buffer()}, output.dtype(), output.dims()));
  }
  return all;
}

absl::StatusOr<std::vector<AnyTensor>> Engine::Run(absl::Span<const AnyTensor> inputs,
                                                   Destination destination,
                                                   const std::atomic<bool>& cancelled) {
  WEFT_RETURN_IF_ERROR(workspace_->lost());
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(ProgramOf(*model_), inputs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto* resident = std::get_if<DeviceTensor>(&inputs[i]);
    if (resident != nullptr && &resident->device() != &model_->device())
      return Invalid("input ", Quote(model_->inputs()[i].name), " is on another device");
  }
  const absl::Status begun = workspace_->Begin(cancelled);
  std::vector<State::Entry> prepared;
  absl::StatusOr<std::vector<AnyTensor>> outputs =
      begun.ok() ? EnqueueWithState(inputs, dims, destination, prepared) : begun;
  const absl::Status finished = workspace_->Wait();
  workspace_->End();
  WEFT_RETURN_IF_ERROR(workspace_->lost());
  WEFT_RETURN_IF_ERROR(outputs.status());
  WEFT_RETURN_IF_ERROR(finished);
  WEFT_RETURN_IF_ERROR(SetApart(inputs, *outputs));
  const size_t count = model_->outputs().size();
  state_.Commit(std::move(prepared), absl::MakeSpan(*outputs).subspan(count));
  outputs->resize(count);
  return outputs;
}

}  // namespace weft
