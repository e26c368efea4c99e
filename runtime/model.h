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

// A session's device memory, in bytes.
struct MemoryUse {
  int64_t arena_bytes = 0;  // For activations.
  int64_t port_bytes = 0;   // For inputs and outputs.

  bool operator==(const MemoryUse&) const = default;
};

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
  // What a session needs to run at `dims`. It allocates nothing.
  absl::StatusOr<MemoryUse> MemoryAt(const Bindings& dims) const;
  // The device memory of the weights, which sessions share.
  int64_t weight_bytes() const { return weights_.size(); }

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
