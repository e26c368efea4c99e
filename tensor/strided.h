// Walks and copies tensors by strides.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// In elements.
Dims RowMajorStrides(absl::Span<const int64_t> dims);
int64_t Dot(absl::Span<const int64_t> index, absl::Span<const int64_t> strides);

// Visits every index below `dims` in row-major order, with its position in that order.
void ForEachIndex(absl::Span<const int64_t> dims,
                  absl::FunctionRef<void(const Dims& index, int64_t position)> visit);

// Index i is the element at `offset + Dot(i, strides)`. Strides may be zero or negative.
struct StridedView {
  int64_t offset = 0;
  Dims strides;
};

// Copies each index below `dims`. The dtypes are the same and both views are within their tensors.
void StridedCopy(const Dims& dims, const HostTensor& source, const StridedView& from,
                 HostTensor& target, const StridedView& to);

}  // namespace weft
