// Reproducible random tensors, for benchmarks and comparisons.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// Floats are uniform in [low, high]; integers and booleans take the whole numbers in it. A seed
// gives the same values everywhere.
absl::StatusOr<HostTensor> RandomTensor(DType dtype, Dims dims, uint32_t seed, double low = -1,
                                        double high = 1);

}  // namespace weft
