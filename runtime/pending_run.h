// A run that goes on while its caller does something else.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace weft {

// What Session::Start returns. `Tensor` is HostTensor or DeviceTensor. Any number of threads may
// call it at once, and it may outlive its session.
template <typename Tensor>
class PendingRun {
 public:
  using Result = absl::StatusOr<std::vector<Tensor>>;

  PendingRun(PendingRun&& other) noexcept = default;
  PendingRun& operator=(PendingRun&& other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  // Cancels the run, and waits for it to end.
  ~PendingRun();

  // Returns at once. The run ends within 100 ms plus the kernel that the device is in, with the
  // code kCancelled unless it has finished by then. Its session can be used again.
  void Cancel() const { state_->cancelled = true; }
  // Whether the run has ended, after waiting for up to `timeout`.
  bool WaitFor(std::chrono::milliseconds timeout) const;
  // Waits for the end. The outputs are in the model's order.
  Result Wait() const;

 private:
  friend class Session;
  struct State {
    std::atomic<bool> cancelled = false;
    std::shared_future<Result> result;
  };
  explicit PendingRun(std::unique_ptr<State> state) : state_(std::move(state)) {}

  std::unique_ptr<State> state_;
};

}  // namespace weft
