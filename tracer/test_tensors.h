// Makes and reads tensors in tests of traced functions.
#pragma once

#include <utility>
#include <vector>

#include "weft/tracer/tensor.h"

namespace weft {

// 0, 1, 2, ... as float32.
inline Tensor Counting(Dims dims) {
  HostTensor value = HostTensor::Zeros(DType::kF32, std::move(dims)).value();
  for (int64_t i = 0; i < value.size(); ++i) value.SetInt(i, i);
  return value;
}

inline std::vector<double> ValuesOf(const absl::StatusOr<Tensor>& tensor) {
  return tensor.value().Read().value().ToDoubles();
}

inline Dims DimsOf(const absl::StatusOr<Tensor>& tensor) {
  return tensor.value().Read().value().dims();
}

}  // namespace weft
