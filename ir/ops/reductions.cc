// Ops that fold whole axes.
#include <algorithm>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

absl::Status RequireNumbers(const Inference& in) {
  if (in.type(0).dtype != DType::kBool) return absl::OkStatus();
  return Invalid(Name(in.node().op), " does not take bool");
}

absl::StatusOr<Type> InferReduce(Inference& in) {
  WEFT_RETURN_IF_ERROR(RequireNumbers(in));
  Type type = in.type(0);
  WEFT_ASSIGN_OR_RETURN(const Dims axes, in.Ints("axes", Inference::kAny, 0, type.rank() - 1));
  if (std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end()) {
    return Invalid("axes ", DimsText(axes), " repeat or are out of order");
  }
  for (const int64_t axis : axes) type.shape[axis] = 1;
  return type;
}

absl::Status EvaluateReduce(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  Dims strides = RowMajorStrides(e.result.dims());
  for (const int64_t axis : e.attrs["axes"]) strides[axis] = 0;
  std::vector<Accumulator> totals(e.result.size(), Accumulator(Combiner(e.node.op), x.dtype()));
  ForEachIndex(x.dims(),
               [&](const Dims& index, int64_t i) { totals[Dot(index, strides)].Add(x, i); });
  for (int64_t i = 0; i < e.result.size(); ++i) totals[i].Store(e.result, i);
  return absl::OkStatus();
}

absl::StatusOr<Type> InferScan(Inference& in) {
  WEFT_RETURN_IF_ERROR(RequireNumbers(in));
  WEFT_RETURN_IF_ERROR(in.Ints("axis", 1, 0, in.type(0).rank() - 1).status());
  return in.type(0);
}

absl::Status EvaluateScan(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const int64_t axis = e.attrs["axis"][0];
  const Dims strides = RowMajorStrides(x.dims());
  Dims lines = x.dims();
  lines[axis] = 1;
  ForEachIndex(lines, [&](const Dims& index, int64_t) {
    Accumulator total(Combiner(e.node.op), x.dtype());
    for (int64_t i = 0; i < x.dims()[axis]; ++i) {
      const int64_t position = Dot(index, strides) + i * strides[axis];
      total.Add(x, position);
      total.Store(e.result, position);
    }
  });
  return absl::OkStatus();
}

}  // namespace

Op Combiner(Op op) {
  switch (op) {
    case Op::kReduceProd:
    case Op::kCumProd:
      return Op::kMul;
    case Op::kReduceMax:
    case Op::kWindowMax:
      return Op::kMax;
    case Op::kReduceMin:
      return Op::kMin;
    default:
      return Op::kAdd;
  }
}

std::vector<OpDef> ReductionOps() {
  return {{Op::kReduceSum, "reduce_sum", OpKind::kReduce, 1, InferReduce, EvaluateReduce},
          {Op::kReduceProd, "reduce_prod", OpKind::kReduce, 1, InferReduce, EvaluateReduce},
          {Op::kReduceMax, "reduce_max", OpKind::kReduce, 1, InferReduce, EvaluateReduce},
          {Op::kReduceMin, "reduce_min", OpKind::kReduce, 1, InferReduce, EvaluateReduce},
          {Op::kCumSum, "cumsum", OpKind::kScan, 1, InferScan, EvaluateScan},
          {Op::kCumProd, "cumprod", OpKind::kScan, 1, InferScan, EvaluateScan}};
}

}  // namespace weft::ir
