#include "weft/runtime/setup.h"

#include <atomic>
#include <utility>

#include "weft/runtime/launcher.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<std::vector<DeviceTensor>> RunSetup(const LoadedSteps::Shared& shared,
                                                   StepList& setup) {
  WEFT_ASSIGN_OR_RETURN(GeometrySolver solver, GeometrySolver::Create(setup));
  LoadedSteps steps(shared, setup, std::move(solver), {});
  WEFT_RETURN_IF_ERROR(steps.MoveWeights());
  const std::atomic<bool> cancelled = false;
  WEFT_ASSIGN_OR_RETURN(const auto workspace, Workspace::Create(shared.device, {}, {}));
  WEFT_ASSIGN_OR_RETURN(Launcher launcher, Launcher::Create(steps, *workspace));
  const absl::Status begun = workspace->Begin(cancelled);
  const absl::StatusOr<std::vector<AnyTensor>> outputs =
      begun.ok() ? launcher.Enqueue({}, {}, Destination::kDevice) : begun;
  WEFT_RETURN_IF_ERROR(workspace->Wait());
  WEFT_RETURN_IF_ERROR(outputs.status());
  std::vector<DeviceTensor> computed;
  for (const AnyTensor& output : *outputs) computed.push_back(std::get<DeviceTensor>(output));
  return computed;
}

}  // namespace weft
