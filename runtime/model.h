// A program that has been loaded on a device.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/program/program.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/region.h"

namespace weft {

// Holds the built kernels and the weights. It never changes, so any number of sessions, on any
// threads, can share it.
class Model {
 public:
  // Builds every kernel and launches it once, so that no run waits for the driver's compiler. The
  // host's copy of the weights is let go.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(std::shared_ptr<opencl::Device> device,
                                                           Program program);

  const Program& program() const { return program_; }
  opencl::Device& device() const { return *device_; }
  // The activation memory that a run at `dims` needs.
  absl::StatusOr<int64_t> ArenaBytes(const Bindings& dims) const;

 private:
  friend class Session;

  Model(std::shared_ptr<opencl::Device> device, Program program)
      : device_(std::move(device)), program_(std::move(program)), weights_(*device_) {}

  absl::Status UploadWeights();
  absl::Status BuildKernels();
  absl::StatusOr<opencl::Kernel> CreateKernel(const Program::Step& step) const;
  absl::StatusOr<Geometry> GeometryAt(const Bindings& dims) const {
    return solver_.Solve(program_, dims, weights_.part_size());
  }

  std::shared_ptr<opencl::Device> device_;
  Program program_;
  GeometrySolver solver_;
  Region weights_;
  std::vector<DeviceAddress> weight_addresses_;  // For each tensor; set for the weights.
  opencl::Module module_;
};

}  // namespace weft
