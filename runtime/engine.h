// What a session holds, and how it carries out a run. A run that has been started shares it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/launcher.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/session.h"
#include "weft/runtime/state.h"
#include "weft/runtime/workspace.h"

namespace weft {

class Engine {
 public:
  // The right to use the engine, which one caller has at a time.
  using Turn = std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)>;

  static absl::StatusOr<Session> NewSession(std::shared_ptr<const Model> model,
                                            SessionOptions options, Diagnostics diagnostics);
  static const Engine& Of(const Session& session) { return *session.engine_; }

  // Fails while another caller has it.
  absl::StatusOr<Turn> TakeTurn();

  // These need the turn. A run returns when the device has finished.
  absl::StatusOr<std::vector<AnyTensor>> Run(absl::Span<const AnyTensor> inputs,
                                             Destination destination,
                                             const std::atomic<bool>& cancelled);
  absl::Status Reserve(const Bindings& dims);
  void Trim();
  State& state() { return state_; }

  const Model& model() const { return *model_; }
  MemoryUse memory() const;
  const RunStats& stats() const { return workspace_->stats(); }

 private:
  Engine(std::shared_ptr<const Model> model, std::unique_ptr<Workspace> workspace)
      : model_(std::move(model)),
        workspace_(std::move(workspace)),
        state_(ProgramOf(*model_), *workspace_) {}

  absl::StatusOr<Launcher*> LauncherOf(const LoadedSteps& steps);
  // That of the region or, at dims where its textures would not fit, of its fallback.
  absl::StatusOr<Launcher*> LauncherAt(size_t region, const Bindings& dims);
  // `input`, or a copy of it if kernels cannot read it where it is.
  absl::StatusOr<AnyTensor> Readable(const AnyTensor& input);
  absl::StatusOr<std::vector<AnyTensor>> Enqueue(absl::Span<const AnyTensor> inputs,
                                                 const Bindings& dims, Destination destination);

  // The same, with the state's tensors after the outputs. `prepared` is for State::Commit.
  absl::StatusOr<std::vector<AnyTensor>> EnqueueWithState(absl::Span<const AnyTensor> inputs,
                                                          Bindings dims, Destination destination,
                                                          std::vector<State::Entry>& prepared);

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Workspace> workspace_;
  State state_;
  std::map<const LoadedSteps*, Launcher> launchers_;
  std::atomic<bool> busy_ = false;
};

}  // namespace weft
