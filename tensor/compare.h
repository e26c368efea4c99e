// Decides whether a result matches a reference.
#pragma once

#include "absl/status/statusor.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// A float matches within `relative * |expected| + of_peak * max|expected|`, the maximum being over
// the finite elements. NaNs and infinities must be the same.
struct Tolerance {
  double relative = 1e-3;
  double of_peak = 1e-4;
};

// For results that were computed with tensors stored as halves.
inline constexpr Tolerance kHalfTolerance = {0, 3e-2};

// Returns the greatest absolute difference, or an error that describes the worst mismatch. Dtypes,
// dims, integers and booleans must be equal.
absl::StatusOr<double> CompareTensors(const HostTensor& actual, const HostTensor& expected,
                                      Tolerance tolerance = {});

}  // namespace weft
