// Runs a loaded model at any shape.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/queue.h"
#include "weft/runtime/images.h"
#include "weft/runtime/model.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

struct SessionOptions {
  // Times each kernel on the device.
  bool profile = false;
  // Fills activation memory with NaN whenever it holds no live tensor, so that a wrong plan or a
  // read of stale memory shows in the results.
  bool poison = false;
};

// Holds a queue and the memory of one run. One thread uses a session at a time.
class Session {
 public:
  struct RunStats {
    int64_t kernel_launches = 0;
    std::vector<double> step_milliseconds;  // For each step that Model::At gives, when profiling.
  };

  static absl::StatusOr<Session> Create(std::shared_ptr<const Model> model,
                                        SessionOptions options = {});

  // Returns the outputs in the program's order. After an error the session can be used again.
  absl::StatusOr<std::vector<HostTensor>> Run(const NamedTensors& inputs);

  const Model& model() const { return *model_; }
  const RunStats& last_run() const { return stats_; }

  // What is allocated. It grows when a shape needs more, to exactly what Model::MemoryAt reports.
  MemoryUse memory() const;
  // Allocates for `dims` now, so that neither they nor smaller ones allocate in a run.
  absl::Status Reserve(const Bindings& dims);
  // Frees it all. The next run allocates just what its shape needs.
  void Trim();

 private:
  Session(std::shared_ptr<const Model> model, SessionOptions options, opencl::Queue queue);

  // This session or, at dims where textures would not fit, one for the model's fallback.
  absl::StatusOr<Session*> For(const Bindings& dims);
  absl::StatusOr<std::vector<HostTensor>> RunAt(const Bindings& dims, const NamedTensors& inputs);
  // Makes memory and kernel arguments suit `dims`.
  absl::Status Prepare(const Bindings& dims);
  absl::Status Enqueue(const Geometry& geometry, const NamedTensors& inputs,
                       std::vector<HostTensor>& outputs, std::vector<opencl::Event>& events,
                       int32_t& fault);

  absl::Status Poison(const Geometry& geometry, int64_t step);

  std::shared_ptr<const Model> model_;
  SessionOptions options_;
  opencl::Queue queue_;
  // One for each step, so that arguments are set only when the shape changes.
  std::vector<opencl::Kernel> kernels_;
  std::vector<const std::string*> faults_;  // Of all steps, in order.
  std::vector<planner::Buffer> lives_;      // Of the tensors, when poisoning.
  opencl::Buffer status_;
  Region arena_;
  Region ports_;
  ImagePool images_;
  // What the kernels' arguments are set for.
  std::optional<Geometry> geometry_;
  std::vector<DeviceAddress> addresses_;
  RunStats stats_;
  std::unique_ptr<Session> fallback_;
};

}  // namespace weft
