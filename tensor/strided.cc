#include "weft/tensor/strided.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace weft {
namespace {

struct Axis {
  int64_t extent;
  int64_t from;
  int64_t to;
};

template <int64_t kWidth>
void CopyAxes(absl::Span<const Axis> axes, const char* from, char* to) {
  const Axis axis = axes[0];
  if (axes.size() > 1) {
    for (int64_t i = 0; i < axis.extent; ++i) {
      CopyAxes<kWidth>(axes.subspan(1), from + i * axis.from * kWidth, to + i * axis.to * kWidth);
    }
  } else if (axis.from == 1 && axis.to == 1) {
    std::memcpy(to, from, axis.extent * kWidth);
  } else {
    for (int64_t i = 0; i < axis.extent; ++i) {
      std::memcpy(to + i * axis.to * kWidth, from + i * axis.from * kWidth, kWidth);
    }
  }
}

}  // namespace

Dims RowMajorStrides(absl::Span<const int64_t> dims) {
  Dims strides(dims.size(), 1);
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

int64_t Dot(absl::Span<const int64_t> index, absl::Span<const int64_t> strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

void ForEachIndex(absl::Span<const int64_t> dims,
                  absl::FunctionRef<void(const Dims&, int64_t)> visit) {
  if (std::ranges::count(dims, 0) > 0) return;
  Dims index(dims.size(), 0);
  for (int64_t position = 0;; ++position) {
    visit(index, position);
    size_t axis = dims.size();
    while (axis > 0 && ++index[axis - 1] == dims[axis - 1]) index[--axis] = 0;
    if (axis == 0) return;
  }
}

void StridedCopy(const Dims& dims, const HostTensor& source, const StridedView& from,
                 HostTensor& target, const StridedView& to) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0) return;
    if (dims[i] > 1) axes.push_back({dims[i], from.strides[i], to.strides[i]});
  }
  if (axes.empty()) axes.push_back({1, 1, 1});
  std::ranges::stable_sort(axes, std::greater(), &Axis::to);  // Writes in order.
  const int64_t width = SizeOf(source.dtype());
  const char* in = source.bytes().data() + from.offset * width;
  char* out = target.mutable_data() + to.offset * width;
  switch (width) {
    case 1:
      CopyAxes<1>(axes, in, out);
      break;
    case 2:
      CopyAxes<2>(axes, in, out);
      break;
    case 4:
      CopyAxes<4>(axes, in, out);
      break;
    default:
      CopyAxes<8>(axes, in, out);
  }
}

}  // namespace weft
