#include "weft/tensor/random.h"

#include <cmath>
#include <random>
#include <utility>

#include "weft/support/status.h"

namespace weft {

absl::StatusOr<HostTensor> RandomTensor(DType dtype, Dims dims, uint32_t seed, double low,
                                        double high) {
  WEFT_ASSIGN_OR_RETURN(HostTensor tensor, HostTensor::Zeros(dtype, std::move(dims)));
  std::mt19937 random(seed);
  const bool whole = !IsFloat(dtype);
  for (int64_t i = 0, n = tensor.size(); i < n; ++i) {
    const double unit = static_cast<double>(random()) * 0x1p-32;
    tensor.SetDouble(i,
                     whole ? std::floor(low + unit * (high - low + 1)) : low + unit * (high - low));
  }
  return tensor;
}

}  // namespace weft
