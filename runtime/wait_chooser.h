// Chooses whether a thread sleeps until a CPU driver has finished, or watches for that.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace weft {

// Waking a thread, and the core that it slept on, can take longer than a small model does. But a
// thread that watches takes time from
// the driver's. Which is faster depends on the model and the machine, so both are timed: now and
// then a batch of launches waits the other way, and is compared with the last one like it.
class WaitChooser {
 public:
  using Clock = std::chrono::steady_clock;

  // Counts a launch into the batch.
  void Add(double units, Clock::time_point now);
  // How long to watch for the batch's end, before sleeping. It may be 0.
  Clock::duration WatchTime();
  // Follows WatchTime, when the device has finished.
  void EndBatch(Clock::time_point now);

 private:
  // Of the batches with one count of launches.
  struct Habit {
    bool watches = false;
    // Of the last that waited that way.
    double units = 0;
    Clock::duration time = Clock::duration::max();
    // In batches, between trials and since the last.
    int interval = 2;
    int since_trial = 0;
  };

  std::map<int64_t, Habit> habits_;
  int64_t launches_ = 0;
  double units_ = 0;
  Clock::time_point start_;
  bool is_trial_ = false;
};

}  // namespace weft
