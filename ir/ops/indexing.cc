// Ops whose addresses depend on data.
#include <algorithm>
#include <array>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

// The type of what the operands from `first` on pick from the data.
absl::StatusOr<Type> InferPicked(Inference& in, int first) {
  if (in.count() <= first) return Invalid(Name(in.node().op), " needs an index");
  const Type& data = in.type(0);
  const Shape& shape = in.type(first).shape;
  WEFT_ASSIGN_OR_RETURN(const Dims axes, in.Ints("axes", data.rank(), -1, std::ssize(shape) - 1));
  if (std::ranges::count(axes, -1) != in.count() - first) {
    return in.Error("there is not one index operand for each -1 in axes");
  }
  for (int i = first; i < in.count(); ++i) {
    if (KindOf(in.type(i).dtype) != 'i') {
      return Invalid("indices are ", Name(in.type(i).dtype), ", not signed integers");
    }
    WEFT_RETURN_IF_ERROR(in.RequireSameShape(first, i));
  }
  for (int i = 0; i < data.rank(); ++i) {
    if (axes[i] < 0) continue;
    WEFT_RETURN_IF_ERROR(
        in.Require(Le(shape[axes[i]], data.shape[i]), "the indices are larger than the data"));
  }
  return Type{data.dtype, shape};
}

// Visits each position of the indices, with the offset in the data that it picks.
absl::Status ForEachPicked(Evaluation& e, int first,
                           absl::FunctionRef<void(int64_t position, int64_t offset)> visit) {
  const HostTensor& data = e.operands[0];
  const Dims strides = RowMajorStrides(data.dims());
  const Dims& axes = e.attrs["axes"];
  absl::Status status;
  ForEachIndex(e.operands[first].dims(), [&](const Dims& index, int64_t position) {
    int64_t offset = 0;
    for (int i = 0, next = first; i < data.rank() && status.ok(); ++i) {
      const int64_t at = axes[i] >= 0 ? index[axes[i]] : e.operands[next++].GetInt(position);
      const int64_t dim = data.dims()[i];
      if (at < -dim || at >= dim) {
        status = Invalid("an index is out of range: ", at, " in a dim of ", dim);
      } else {
        offset += (at < 0 ? at + dim : at) * strides[i];
      }
    }
    if (status.ok()) visit(position, offset);
  });
  return status;
}

absl::StatusOr<Type> InferGather(Inference& in) { return InferPicked(in, 1); }

absl::Status EvaluateGather(Evaluation& e) {
  return ForEachPicked(e, 1, [&](int64_t position, int64_t offset) {
    e.result.SetFrom(position, e.operands[0], offset);
  });
}

absl::StatusOr<Type> InferScatter(Inference& in) {
  WEFT_RETURN_IF_ERROR(InferPicked(in, 2).status());
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, 1));
  WEFT_RETURN_IF_ERROR(in.RequireSameShape(1, 2));
  WEFT_RETURN_IF_ERROR(in.Ints("combine", 1, 0, in.type(0).dtype == DType::kBool ? 0 : 4).status());
  return in.type(0);
}

absl::Status EvaluateScatter(Evaluation& e) {
  std::ranges::copy(e.operands[0].bytes(), e.result.mutable_data());
  const int64_t combine = e.attrs["combine"][0];
  return ForEachPicked(e, 2, [&](int64_t position, int64_t offset) {
    if (combine == 0) return e.result.SetFrom(offset, e.operands[1], position);
    Accumulator total(ScatterCombiner(combine), e.result.dtype());
    total.Add(e.result, offset);
    total.Add(e.operands[1], position);
    total.Store(e.result, offset);
  });
}

}  // namespace

Op ScatterCombiner(int64_t combine) {
  return std::array{Op::kAdd, Op::kMul, Op::kMax, Op::kMin}[combine - 1];
}

std::vector<OpDef> IndexingOps() {
  return {{Op::kGather, "gather", OpKind::kGather, kVariadic, InferGather, EvaluateGather},
          {Op::kScatter, "scatter", OpKind::kScatter, kVariadic, InferScatter, EvaluateScatter}};
}

}  // namespace weft::ir
