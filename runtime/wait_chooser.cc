#include "weft/runtime/wait_chooser.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft {
namespace {

// Waking is a small part of a longer batch.
constexpr std::chrono::milliseconds kLongestWatched(1);
constexpr int kLongestInterval = 64;
// Watching keeps a core busy, so it has to be clearly faster.
constexpr double kLeastGain = 1.03;
// The most that the work of batches may differ by, for their times to be compared.
constexpr double kAlike = 0.05;

}  // namespace

void WaitChooser::Add(double units, Clock::time_point now) {
  if (launches_++ == 0) start_ = now;
  units_ += units;
}

WaitChooser::Clock::duration WaitChooser::WatchTime() {
  const Habit& habit = habits_[launches_];
  const bool is_short = launches_ > 0 && habit.time <= kLongestWatched;
  is_trial_ = is_short && habit.since_trial >= habit.interval &&
              std::abs(units_ - habit.units) <= kAlike * units_;
  return is_short && habit.watches != is_trial_ ? 2 * habit.time : Clock::duration::zero();
}

void WaitChooser::EndBatch(Clock::time_point now) {
  Habit& habit = habits_[std::exchange(launches_, 0)];
  const double units = std::exchange(units_, 0);
  const Clock::duration time = now - start_;
  if (!is_trial_) {
    habit = {habit.watches, units, time, habit.interval,
             std::min(habit.since_trial + 1, kLongestInterval)};
  } else if (habit.watches ? time < habit.time * kLeastGain : time * kLeastGain < habit.time) {
    // That may have been luck, so the next trial comes soon.
    habit = {!habit.watches, units, time};
  } else {
    habit.interval = std::min(2 * habit.interval, kLongestInterval);
    habit.since_trial = 0;
  }
}

}  // namespace weft
