// A program that has been loaded on a device.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/program/program.h"
#include "weft/runtime/checker.h"
#include "weft/runtime/loaded_steps.h"
#include "weft/runtime/model.h"

namespace weft {

// Holds the built kernels and the weights. Any number of sessions, on any threads, can share it.
class LoadedProgram {
 public:
  // Builds the kernels while it uploads the weights, whose copy on the host is let go. A fallback
  // uses its region's weights, and is built only when a shape needs it. Programs that are given one
  // `store`, which is of `device`, hold equal weights once.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(
      const std::shared_ptr<opencl::Device>& device, Program program,
      std::shared_ptr<WeightStore> store = nullptr, const LoadOptions& options = {});
  static const LoadedProgram& Of(const Model& model) { return *model.loaded_; }

  LoadedProgram(const LoadedProgram&) = delete;
  LoadedProgram& operator=(const LoadedProgram&) = delete;

  // On a device that cannot take its textures, the fallbacks have become the main lists.
  const Program& program() const { return shared_.program; }
  opencl::Device& device() const { return *shared_.device; }
  const std::shared_ptr<opencl::Device>& shared_device() const { return shared_.device; }

  const LoadedSteps& main(size_t region) const { return *regions_[region].main; }
  // What runs at `dims`: the main list or, if an image would not fit, the fallback.
  const LoadedSteps& At(size_t region, const Bindings& dims) const;

  // As Model::MemoryAt.
  absl::StatusOr<MemoryUse> MemoryAt(const Bindings& given) const;

  absl::StatusOr<Dims> InstructionValues(size_t at, const Bindings& symbols) const {
    return instruction_values_[at].Evaluate(symbols);
  }

  const Checker& InstructionChecks(size_t at) const { return instruction_checks_[at]; }
  // Those that the control starts with.
  const Checker& input_checks() const { return input_checks_; }

 private:
  struct LoadedRegion {
    std::unique_ptr<LoadedSteps> main;
    std::unique_ptr<LoadedSteps> fallback;
  };

  explicit LoadedProgram(LoadedSteps::Shared shared) : shared_(std::move(shared)) {}

  absl::Status LoadRegions();

  LoadedSteps::Shared shared_;
  std::vector<LoadedRegion> regions_;
  std::vector<Evaluator> instruction_values_;
  std::vector<Checker> instruction_checks_;
  Checker input_checks_;
};

inline const Program& ProgramOf(const Model& model) { return LoadedProgram::Of(model).program(); }

}  // namespace weft
