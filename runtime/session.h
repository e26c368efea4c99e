// Runs a loaded model at any shape.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/runtime/device_tensor.h"
#include "weft/runtime/launcher.h"
#include "weft/runtime/model.h"
#include "weft/runtime/workspace.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// Holds a queue and the memory of one run. One thread uses a session at a time.
class Session {
 public:
  static absl::StatusOr<Session> Create(std::shared_ptr<const Model> model,
                                        SessionOptions options = {});

  // Returns the outputs in the program's order. After an error the session can be used again.
  absl::StatusOr<std::vector<HostTensor>> Run(const NamedTensors& inputs);
  // The same, but the inputs are in the program's order and may be on the device, and the outputs
  // stay there.
  absl::StatusOr<std::vector<DeviceTensor>> RunOnDevice(absl::Span<const AnyTensor> inputs);

  const Model& model() const { return *model_; }
  const RunStats& last_run() const { return workspace_->stats(); }

  // What is allocated. It grows when a shape needs more, to exactly what Model::MemoryAt reports.
  MemoryUse memory() const;
  // Allocates for `dims` now, so that neither they nor smaller ones allocate in a run.
  absl::Status Reserve(const Bindings& dims);
  // Frees it all. The next run allocates just what its shape needs.
  void Trim();

 private:
  Session(std::shared_ptr<const Model> model, std::unique_ptr<Workspace> workspace)
      : model_(std::move(model)), workspace_(std::move(workspace)) {}

  absl::StatusOr<Launcher*> LauncherOf(const Model& model);
  // That of `model` or, at dims where its textures would not fit, of its fallback.
  absl::StatusOr<Launcher*> LauncherAt(const Model& model, const Bindings& dims);
  absl::StatusOr<std::vector<AnyTensor>> Execute(absl::Span<const AnyTensor> inputs,
                                                 Destination destination);

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Workspace> workspace_;
  std::map<const Model*, Launcher> launchers_;
};

}  // namespace weft
