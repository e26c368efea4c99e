#include "weft/runtime/pacer.h"

#include <algorithm>

namespace weft {
namespace {

constexpr double kBatchSeconds = 0.04;
// What a launch costs whatever its work.
constexpr double kLaunchSeconds = 4e-6;
// No device is faster than this, and a rate must be able to rise again.
constexpr double kLeastSecondsPerUnit = 1e-15;

double Seconds(const Pacer::Rate& rate, double units) {
  return kLaunchSeconds + rate.seconds_per_unit * units;
}

}  // namespace

bool Pacer::IsFull(const Rate& rate, double units) const {
  return !members_.empty() && expected_seconds_ + Seconds(rate, units) > kBatchSeconds;
}

void Pacer::Add(Rate& rate, double units, Clock::time_point now) {
  if (members_.empty()) start_ = now;
  if (rate.batch != batch_) members_.push_back(&rate);
  rate.batch = batch_;
  expected_seconds_ += Seconds(rate, units);
}

void Pacer::EndBatch(Clock::time_point now) {
  const double seconds = std::chrono::duration<double>(now - start_).count();
  for (Rate* rate : members_) {
    rate->seconds_per_unit =
        std::max(rate->seconds_per_unit * seconds / expected_seconds_, kLeastSecondsPerUnit);
  }
  members_.clear();
  expected_seconds_ = 0;
  ++batch_;
}

}  // namespace weft
