// A program that has been loaded on a device.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/program/program.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/model.h"
#include "weft/runtime/weights.h"

namespace weft {

// Holds the built kernels and the weights. Any number of sessions, on any threads, can share it.
class LoadedProgram {
 public:
  // Builds every kernel and launches it once, so that no run waits for the driver's compiler. The
  // host's copy of the weights is let go. A texture program's fallback is built too, but its own
  // weights go to the device only when a shape needs it.
  static absl::StatusOr<std::unique_ptr<LoadedProgram>> Load(
      const std::shared_ptr<opencl::Device>& device, Program program);

  static std::shared_ptr<const Model> AsModel(std::unique_ptr<const LoadedProgram> loaded) {
    return std::shared_ptr<const Model>(new Model(std::move(loaded)));
  }
  static const LoadedProgram& Of(const Model& model) { return *model.loaded_; }

  LoadedProgram(const LoadedProgram&) = delete;
  LoadedProgram& operator=(const LoadedProgram&) = delete;
  // A CPU driver takes as long to hand over its binary as to build it, so that is cached only now.
  ~LoadedProgram() { device_->Cache(module_); }

  const Program& program() const { return program_; }
  opencl::Device& device() const { return *device_; }
  const std::shared_ptr<opencl::Device>& shared_device() const { return device_; }
  // The model whose steps run at `dims`: this one or, if an image would not fit, its fallback.
  const LoadedProgram& At(const Bindings& dims) const;
  // What a session needs to run at `dims`. It allocates nothing. Of a program with control, it is
  // the largest arena among the regions whose sizes follow from `dims`.
  absl::StatusOr<MemoryUse> MemoryAt(const Bindings& dims) const;
  // A loaded program's regions are models of their own.
  const LoadedProgram& region(int i) const { return *regions_[i]; }
  int region_count() const { return static_cast<int>(regions_.size()); }
  absl::StatusOr<Dims> InstructionValues(size_t at, const Bindings& symbols) const {
    return instruction_values_[at].Evaluate(symbols);
  }
  // Uploads them if need be.
  absl::StatusOr<const Weights*> weights() const;

 private:
  friend class Launcher;

  LoadedProgram(std::shared_ptr<opencl::Device> device, Program program,
                std::vector<const LoadedProgram*> lenders)
      : device_(std::move(device)), program_(std::move(program)), lenders_(std::move(lenders)) {}

  static absl::StatusOr<std::unique_ptr<LoadedProgram>> LoadPart(
      const std::shared_ptr<opencl::Device>& device, Program program,
      const std::vector<const LoadedProgram*>& lenders);

  std::vector<const Weights*> LentWeights() const;
  absl::Status Build(bool launch);
  absl::Status LaunchEachKernel() const;
  absl::StatusOr<MemoryUse> OwnMemoryAt(const Bindings& dims) const;
  absl::StatusOr<opencl::Kernel> CreateKernel(const Program::Step& step) const;
  absl::StatusOr<Geometry> GeometryAt(const Bindings& dims) const {
    return solver_.Solve(program_, dims, PartSize(device_->info()));
  }

  std::shared_ptr<opencl::Device> device_;
  Program program_;
  std::vector<const LoadedProgram*> lenders_;  // Of weights.
  GeometrySolver solver_;
  opencl::Module module_;
  std::unique_ptr<LoadedProgram> fallback_;
  std::vector<std::unique_ptr<LoadedProgram>> regions_;
  std::vector<Evaluator> instruction_values_;
  mutable std::mutex mutex_;
  mutable std::optional<Weights> weights_;  // Set once, under the mutex.
};

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(
    const std::shared_ptr<opencl::Device>& device, Program program);
inline const LoadedProgram& LoadedOf(const Model& model) { return LoadedProgram::Of(model); }
inline const Program& ProgramOf(const Model& model) { return LoadedOf(model).program(); }

}  // namespace weft
