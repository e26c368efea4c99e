// Queues one list of steps, at any dims.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/runtime/images.h"
#include "weft/runtime/loaded_steps.h"
#include "weft/runtime/workspace.h"

namespace weft {

enum class Destination : uint8_t { kHost, kDevice };

// The trips of a loop whose body is a list of steps. No size depends on the trip.
struct Repetition {
  std::string number;   // The symbol that counts them.
  int64_t count = 0;    // At least 1.
  int64_t carried = 0;  // That many of the first outputs become the first inputs.
};

class Launcher {
 public:
  // `loaded` and `workspace` outlive the result.
  static absl::StatusOr<Launcher> Create(const LoadedSteps& loaded, Workspace& workspace);

  bool IsPreparedFor(const Bindings& dims) const { return geometry_ && geometry_->dims == dims; }
  // Allocates the activations. With `ports`, also the inputs and outputs of a run from host to
  // host.
  absl::Status Prepare(const Bindings& dims, bool ports);
  // Inputs and outputs are in the program's order. Outputs on the host are filled by the next wait.
  absl::StatusOr<std::vector<AnyTensor>> Enqueue(const Bindings& dims,
                                                 absl::Span<const AnyTensor> inputs,
                                                 Destination destination);

  // Enqueue for each trip, between tensors on the device, with nothing planned or allocated after
  // the first. Gives the last carried outputs, and then the others with a first axis for the trips.
  absl::StatusOr<std::vector<AnyTensor>> Repeat(const Bindings& dims,
                                                absl::Span<const AnyTensor> inputs,
                                                const Repetition& trips);

  // Whether kernels can use that input where it lies.
  bool ReadsInPlace(const HostTensor& input) const;

  int64_t image_bytes() const { return images_.size(); }
  void Trim();

 private:
  Launcher(const LoadedSteps& loaded, Workspace& workspace)
      : loaded_(&loaded), workspace_(&workspace), images_(loaded.device()) {}

  // Notes the steps whose arguments differ at `next`. False if that may be all of them.
  bool FindChanges(const Geometry& next);
  // Prepares, and puts all but the ports in their places.
  absl::Status Begin(const Bindings& dims, bool ports);
  // Puts ports where their tensors are or will be. Those that are not in the workspace's range of
  // ports are in the result, by their number in the program.
  absl::StatusOr<std::map<int, AnyTensor>> PlacePorts(absl::Span<const AnyTensor> inputs,
                                                      Destination destination);
  absl::Status Launch();
  absl::Status LaunchStep(size_t i, int32_t band);
  absl::Status LaunchAlone(size_t i, int32_t band, opencl::Event* event);
  absl::Status AddToChain(size_t i, int32_t band);
  absl::Status Poison(int64_t step);

  const LoadedSteps* loaded_;
  Workspace* workspace_;
  // One for each step that is not chained, so that arguments are set only when they change.
  std::vector<std::optional<opencl::Kernel>> kernels_;
  std::vector<std::vector<uint64_t>> arguments_;  // Those that each has been given since Begin.
  std::vector<int32_t> first_faults_;
  std::vector<Pacer::Rate> rates_;
  std::vector<bool> touches_port_;  // For each step.
  std::vector<bool> is_changed_;    // For each step: whether new dims have changed its arguments.
  std::vector<bool> is_used_;       // For each tensor: whether a step takes it.
  std::vector<planner::Buffer> lives_;  // Of the tensors, when poisoning.
  ImagePool images_;

  std::optional<Geometry> geometry_;
  std::vector<DeviceAddress> addresses_;
  // What the kernels' arguments were set for, if they are still good: the workspace's arena, and
  // its range of ports if every port was in that.
  std::optional<int64_t> arena_version_;
  std::optional<int64_t> ports_version_;
};

}  // namespace weft
