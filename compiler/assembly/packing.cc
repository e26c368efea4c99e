#include "weft/compiler/assembly/packing.h"

#include <algorithm>
#include <utility>

#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/tensor/strided.h"

namespace weft::compiler {

absl::StatusOr<HostTensor> Pack(const HostTensor& tensor, const Layout& layout) {
  if (layout == Layout::RowMajor(tensor.rank()) || tensor.size() == 0) return tensor;
  const int axis = layout.panel_axis;
  Dims packed_dims;
  for (const int64_t a : layout.order) {
    packed_dims.push_back(a == axis ? RoundUp(tensor.dims()[a], layout.panel) / layout.panel
                                    : tensor.dims()[a]);
  }
  packed_dims.push_back(layout.panel);
  WEFT_ASSIGN_OR_RETURN(HostTensor packed, HostTensor::Zeros(tensor.dtype(), packed_dims));
  StridedView from = {0, RowMajorStrides(tensor.dims())};
  StridedView to = {0, Dims(tensor.rank())};
  const Dims packed_strides = RowMajorStrides(packed_dims);
  for (int i = 0; i < tensor.rank(); ++i) to.strides[layout.order[i]] = packed_strides[i];
  if (axis < 0) {
    StridedCopy(tensor.dims(), tensor, from, packed, to);
    return packed;
  }
  const int64_t panel_stride = std::exchange(to.strides[axis], 1);
  Dims part = tensor.dims();
  for (int64_t start = 0; start < tensor.dims()[axis]; start += layout.panel) {
    part[axis] = std::min(layout.panel, tensor.dims()[axis] - start);
    StridedCopy(part, tensor, from, packed, to);
    from.offset += layout.panel * from.strides[axis];
    to.offset += panel_stride;
  }
  return packed;
}

}  // namespace weft::compiler
