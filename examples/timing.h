// Times the examples' runs.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "weft/opencl/device.h"

namespace example {

using Clock = std::chrono::steady_clock;

inline double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

inline double Median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// How often the device's compiler has run so far.
inline int64_t Builds(const weft::opencl::Device& device) {
  return device.counters().source_builds + device.counters().binary_builds;
}

}  // namespace example
