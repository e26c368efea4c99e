// Inputs for the examples, and a way to tell whether two results agree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "weft/tensor/host_tensor.h"

namespace example {

// Floats that are uniform in [-range, range].
inline weft::HostTensor Random(const weft::Dims& dims, uint32_t seed, double range = 1) {
  std::mt19937 engine(seed);
  std::vector<double> values(std::reduce(dims.begin(), dims.end(), int64_t{1}, std::multiplies()));
  for (double& value : values) value = std::uniform_real_distribution(-range, range)(engine);
  return weft::HostTensor::OfDoubles(weft::DType::kF32, values).Reshaped(dims);
}

// The greatest difference, as a share of the greatest expected value. A NaN counts as infinite.
inline double Error(const weft::HostTensor& actual, const weft::HostTensor& expected) {
  if (actual.dims() != expected.dims()) return INFINITY;
  double difference = 0;
  double peak = 1e-30;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(actual.GetDouble(i))) return INFINITY;
    difference = std::max(difference, std::abs(actual.GetDouble(i) - expected.GetDouble(i)));
    peak = std::max(peak, std::abs(expected.GetDouble(i)));
  }
  return difference / peak;
}

// What the order of a float sum may change.
inline constexpr double kRounding = 1e-4;

}  // namespace example
