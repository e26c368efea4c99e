// Ops with no operands.
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferInput(Inference& in) { return in.node().type; }
absl::Status EvaluateInput(Evaluation& e) {
  return Invalid("input ", e.node.name, " has no value");
}

absl::StatusOr<Type> InferConst(Inference& in) {
  return Type{in.node().value.dtype(), ToShape(in.node().value.dims())};
}
absl::Status EvaluateConst(Evaluation& e) {
  e.result = e.node.value;
  return absl::OkStatus();
}

absl::StatusOr<Type> InferDims(Inference& in) {
  const Type& type = in.node().type;
  WEFT_ASSIGN_OR_RETURN(const Shape values, in.Exprs("values"));
  if (IsFloat(type.dtype) || !StaticDims(type.shape) || Product(type.shape) != std::ssize(values)) {
    return Invalid(weft::ToString(values), " is not of type ", ToString(type));
  }
  return type;
}
absl::Status EvaluateDims(Evaluation& e) {
  e.result = HostTensor::OfInts(e.result.dtype(), e.attrs["values"]).Reshaped(e.result.dims());
  return absl::OkStatus();
}

absl::StatusOr<Type> InferIota(Inference& in) {
  const Type& type = in.node().type;
  if (type.dtype != DType::kI64 || type.rank() != 1) return Invalid("iota gives a vector of i64");
  WEFT_RETURN_IF_ERROR(in.Require(Ge(type.shape[0], 0), "the length of a range is negative"));
  return type;
}
absl::Status EvaluateIota(Evaluation& e) {
  for (int64_t i = 0; i < e.result.size(); ++i) e.result.SetInt(i, i);
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> SourceOps() {
  return {{Op::kInput, "input", OpKind::kSource, 0, InferInput, EvaluateInput},
          {Op::kConst, "const", OpKind::kSource, 0, InferConst, EvaluateConst},
          {Op::kDims, "dims", OpKind::kSource, 0, InferDims, EvaluateDims},
          {Op::kIota, "iota", OpKind::kSource, 0, InferIota, EvaluateIota}};
}

}  // namespace weft::ir
