// Keeps the work that is queued on a device short, so that a run can be stopped soon.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace weft {

// OpenCL cannot take a command back. So launches go out in batches that should take a few tens of
// milliseconds, or of one longer launch, with a wait after each. How long a launch takes is learnt
// from the batches that its step has been in; most runs are then one batch.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  // What is known of one step. The first guess is that of a slow device.
  struct Rate {
    double seconds_per_unit = 1e-9;
    int64_t batch = -1;  // The last that it was in.
  };

  // Whether the batch must end before a launch that does `units` of work.
  bool IsFull(const Rate& rate, double units) const;
  // `rate` stays where it is until the batch ends.
  void Add(Rate& rate, double units, Clock::time_point now);
  // The device has finished.
  void EndBatch(Clock::time_point now);

 private:
  int64_t batch_ = 0;
  std::vector<Rate*> members_;
  double expected_seconds_ = 0;
  Clock::time_point start_;
};

}  // namespace weft
