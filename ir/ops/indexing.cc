// Ops whose addresses depend on data.
#include <algorithm>

#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferGather(Inference& in) {
  if (in.count() < 2) return Invalid("gather needs an index");
  const Type& data = in.type(0);
  const Shape& shape = in.type(1).shape;
  WEFT_ASSIGN_OR_RETURN(const Dims axes, in.Ints("axes", data.rank(), -1, std::ssize(shape) - 1));
  if (std::ranges::count(axes, -1) != in.count() - 1) {
    return in.Error("there is not one index operand for each -1 in axes");
  }
  for (int i = 1; i < in.count(); ++i) {
    if (KindOf(in.type(i).dtype) != 'i') {
      return Invalid("indices are ", Name(in.type(i).dtype), ", not signed integers");
    }
    WEFT_RETURN_IF_ERROR(in.RequireSameShape(1, i));
  }
  for (int i = 0; i < data.rank(); ++i) {
    if (axes[i] < 0) continue;
    WEFT_RETURN_IF_ERROR(
        in.Require(Le(shape[axes[i]], data.shape[i]), "the indices are larger than the data"));
  }
  return Type{data.dtype, shape};
}

absl::Status EvaluateGather(Evaluation& e) {
  const HostTensor& data = e.operands[0];
  const Dims strides = RowMajorStrides(data.dims());
  const Dims& axes = e.attrs["axes"];
  absl::Status status;
  ForEachIndex(e.result.dims(), [&](const Dims& index, int64_t position) {
    int64_t offset = 0;
    for (int i = 0, next = 1; i < data.rank() && status.ok(); ++i) {
      const int64_t at = axes[i] >= 0 ? index[axes[i]] : e.operands[next++].GetInt(position);
      const int64_t dim = data.dims()[i];
      if (at < -dim || at >= dim) {
        status = Invalid("an index is out of range: ", at, " in a dim of ", dim);
      } else {
        offset += (at < 0 ? at + dim : at) * strides[i];
      }
    }
    if (status.ok()) e.result.SetFrom(position, data, offset);
  });
  return status;
}

}  // namespace

std::vector<OpDef> IndexingOps() {
  return {{Op::kGather, "gather", OpKind::kGather, kVariadic, InferGather, EvaluateGather}};
}

}  // namespace weft::ir
