// One list of steps on a device: its weights, and its sizes at any dims.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/program/program.h"
#include "weft/runtime/device_tensor.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/loaded_kernels.h"
#include "weft/runtime/model.h"
#include "weft/runtime/weights.h"

namespace weft {

// Any thread may use the const methods.
class LoadedSteps {
 public:
  // What all lists of a program have in common. It outlives them.
  struct Shared {
    std::shared_ptr<opencl::Device> device;
    Program program;
    std::shared_ptr<WeightStore> store;  // Null if the program has its weights to itself.
    std::unique_ptr<LoadedKernels> kernels;
    // The outputs of the setup, or what it found wrong with the model's constants.
    absl::StatusOr<std::vector<DeviceTensor>> computed = std::vector<DeviceTensor>();
  };

  // `list` is one of the program's. Weights that one of `lenders` holds are not uploaded again.
  LoadedSteps(const Shared& shared, StepList& list, GeometrySolver solver,
              std::vector<const LoadedSteps*> lenders)
      : shared_(shared), list_(list), solver_(std::move(solver)), lenders_(std::move(lenders)) {}

  // Uploads the weights now, and lets go of the host's copy.
  absl::Status MoveWeights();
  // For a fallback, before `main` has moved its weights: it will use those that both have where
  // `main` puts them. Any others wait on the host.
  void BorrowWeights(const LoadedSteps& main);
  // Uploads them if need be.
  absl::StatusOr<const Weights*> weights() const;

  // For each tensor of the list; set for the weights, computed ones among them.
  absl::StatusOr<std::vector<DeviceAddress>> WeightAddresses() const;

  const StepList& list() const { return list_; }
  opencl::Device& device() const { return *shared_.device; }
  bool IsChained(const StepList::Step& step) const {
    return shared_.kernels->IsChained(step.kernel);
  }
  bool unaligned_inputs() const { return shared_.program.unaligned_inputs; }
  int flush_interval() const { return shared_.program.flush_interval; }
  const KernelTable::Kernel& KernelOf(const StepList::Step& step) const {
    return shared_.program.kernels.kernels[step.kernel];
  }
  absl::StatusOr<opencl::Kernel> CreateKernel(const StepList::Step& step) const;

  absl::StatusOr<Geometry> GeometryAt(const Bindings& dims) const;
  absl::Status UpdateScalars(Geometry& geometry) const { return solver_.UpdateScalars(geometry); }
  bool ImagesFitAt(const Bindings& dims) const;
  absl::StatusOr<MemoryUse> MemoryAt(const Bindings& dims) const;

 private:
  absl::StatusOr<Weights> Upload(absl::FunctionRef<void(size_t)> release) const;

  const Shared& shared_;
  StepList& list_;
  GeometrySolver solver_;
  std::vector<const LoadedSteps*> lenders_;
  const LoadedSteps* main_ = nullptr;
  std::map<size_t, size_t> borrowed_;  // From tensors of the list to those of `main_`.
  mutable std::mutex mutex_;
  mutable std::optional<Weights> weights_;  // Set once, under the mutex.
};

}  // namespace weft
