// Runs a loaded model at any shape.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/runtime/device_tensor.h"
#include "weft/runtime/model.h"
#include "weft/runtime/pending_run.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

class Engine;

struct SessionOptions {
  // The application's own in-order queue, in the device's context; a run then follows the commands
  // that are in it. By default a session has a queue of its own.
  cl_command_queue queue = nullptr;
};

// Holds a queue and the memory of one run. One thread uses a session at a time.
//
// A run ends when the device has finished, and until then another is refused. After an error the
// session can be used again, unless the code is kUnavailable: then the device is lost, and every
// later run says so.
class Session {
 public:
  static absl::StatusOr<Session> Create(std::shared_ptr<const Model> model,
                                        SessionOptions options = {});
  // Loads a .weft file on the default device.
  static absl::StatusOr<Session> Open(const std::string& path);

  Session(Session&& other) noexcept = default;
  Session& operator=(Session&& other) noexcept = default;

  // Returns the outputs in the model's order.
  absl::StatusOr<std::vector<HostTensor>> Run(const NamedTensors& inputs);
  // In these the inputs are in the model's order too, and may be on the device.
  absl::StatusOr<std::vector<HostTensor>> RunToHost(absl::Span<const AnyTensor> inputs);
  absl::StatusOr<std::vector<DeviceTensor>> RunOnDevice(absl::Span<const AnyTensor> inputs);
  // RunOnDevice, which any thread cancels by setting `cancelled`.
  absl::StatusOr<std::vector<DeviceTensor>> RunUnless(const std::atomic<bool>& cancelled,
                                                      absl::Span<const AnyTensor> inputs);

  // The same three, on a thread of their own, so that they can be cancelled. Memory that an input
  // borrows must stay as it is until the run has ended.
  absl::StatusOr<PendingRun<HostTensor>> Start(const NamedTensors& inputs);
  absl::StatusOr<PendingRun<HostTensor>> StartToHost(absl::Span<const AnyTensor> inputs);
  absl::StatusOr<PendingRun<DeviceTensor>> StartOnDevice(absl::Span<const AnyTensor> inputs);

  const Model& model() const;

  // The rest are for the time between runs.
  // A model's state starts empty, or as zeros where it does not grow. A run that fails or is
  // cancelled leaves it as it was.
  absl::Status ResetState();
  // Keeps the first `length` positions. Only state that grows in place can be truncated.
  absl::Status TruncateState(int64_t length);

  // What is allocated. It grows when a shape needs more, to exactly what Model::MemoryAt reports.
  MemoryUse memory() const;
  // Allocates for `dims` now, so that neither they nor smaller ones allocate in a run.
  absl::Status Reserve(const Bindings& dims);
  // Frees it all, but for the state. The next run allocates just what its shape needs.
  void Trim();

 private:
  friend class Engine;

  explicit Session(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  template <typename Tensor>
  absl::StatusOr<PendingRun<Tensor>> Spawn(absl::Span<const AnyTensor> inputs);

  std::shared_ptr<Engine> engine_;
};

}  // namespace weft
