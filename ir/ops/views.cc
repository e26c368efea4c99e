// Ops that only rearrange elements.
#include <algorithm>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

StridedView Dense(const HostTensor& tensor) { return {0, RowMajorStrides(tensor.dims())}; }

absl::Status ReadThrough(Evaluation& e, const StridedView& view) {
  StridedCopy(e.result.dims(), e.operands[0], view, e.result, Dense(e.result));
  return absl::OkStatus();
}

absl::StatusOr<Type> InferReshape(Inference& in) {
  WEFT_ASSIGN_OR_RETURN(const Shape shape, in.Sizes("shape"));
  if (const Condition same = Eq(Product(in.type(0).shape), Product(shape));
      !same.lhs.valid() || same.lhs != same.rhs) {
    WEFT_RETURN_IF_ERROR(
        in.Require(same, absl::StrCat("cannot reshape to ", weft::ToString(shape))));
  }
  return Type{in.type(0).dtype, shape};
}

absl::Status EvaluateReshape(Evaluation& e) {
  e.result = e.operands[0].Reshaped(e.result.dims());
  return absl::OkStatus();
}

absl::StatusOr<Type> InferTranspose(Inference& in) {
  Type type = in.type(0);
  WEFT_ASSIGN_OR_RETURN(const Dims perm, in.Ints("perm", type.rank(), 0, type.rank() - 1));
  for (int i = 0; i < type.rank(); ++i) {
    if (std::ranges::count(perm, i) != 1) return Invalid(DimsText(perm), " is not a permutation");
    type.shape[i] = in.type(0).shape[perm[i]];
  }
  return type;
}

absl::Status EvaluateTranspose(Evaluation& e) {
  const Dims strides = RowMajorStrides(e.operands[0].dims());
  StridedView view;
  for (const int64_t axis : e.attrs["perm"]) view.strides.push_back(strides[axis]);
  return ReadThrough(e, view);
}

absl::StatusOr<Type> InferBroadcast(Inference& in) {
  const Shape& from = in.type(0).shape;
  WEFT_ASSIGN_OR_RETURN(const Shape to, in.Sizes("shape", in.type(0).rank()));
  for (size_t i = 0; i < to.size(); ++i) {
    if (from[i] == 1 || from[i] == to[i] || in.facts().Proves(Eq(from[i], to[i]))) continue;
    const Condition fits =
        in.facts().Proves(Ne(from[i], 1))
            ? Eq(from[i], to[i])
            : Eq(Min(Max(from[i] - 1, 1 - from[i]), Max(from[i] - to[i], to[i] - from[i])), 0);
    WEFT_RETURN_IF_ERROR(
        in.Require(fits, absl::StrCat("cannot broadcast to ", weft::ToString(to))));
  }
  return Type{in.type(0).dtype, to};
}

absl::Status EvaluateBroadcast(Evaluation& e) {
  StridedView view = Dense(e.operands[0]);
  for (int i = 0; i < e.result.rank(); ++i) {
    if (e.operands[0].dims()[i] == 1) view.strides[i] = 0;
  }
  return ReadThrough(e, view);
}

absl::StatusOr<Type> InferSlice(Inference& in) {
  const Type& type = in.type(0);
  WEFT_ASSIGN_OR_RETURN(const Shape starts, in.Exprs("starts", type.rank()));
  WEFT_ASSIGN_OR_RETURN(const Dims steps, in.Ints("steps", type.rank()));
  WEFT_ASSIGN_OR_RETURN(const Shape shape, in.Sizes("shape", type.rank()));
  for (int i = 0; i < type.rank(); ++i) {
    if (starts[i] == 0 && steps[i] == 1 && shape[i] == type.shape[i]) continue;
    // An empty slice may start anywhere.
    const Expr last = starts[i] + (shape[i] - 1) * steps[i];
    for (const Expr& room :
         {steps[i] > 0 ? starts[i] : last, type.shape[i] - 1 - (steps[i] > 0 ? last : starts[i])}) {
      if (in.facts().Proves(Ge(room, 0))) continue;
      WEFT_RETURN_IF_ERROR(in.Require(Ge(Max(room, -shape[i]), 0), "a slice is out of range"));
    }
  }
  return Type{type.dtype, shape};
}

absl::Status EvaluateSlice(Evaluation& e) {
  StridedView view = Dense(e.operands[0]);
  view.offset = Dot(e.attrs["starts"], view.strides);
  for (int i = 0; i < e.result.rank(); ++i) view.strides[i] *= e.attrs["steps"][i];
  return ReadThrough(e, view);
}

absl::StatusOr<Type> InferPad(Inference& in) {
  Type type = in.type(0);
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, 1));
  if (in.type(1).rank() != 0) return in.Error("the padding value is not a scalar");
  WEFT_ASSIGN_OR_RETURN(const Shape low, in.Sizes("low", type.rank()));
  WEFT_ASSIGN_OR_RETURN(const Shape high, in.Sizes("high", type.rank()));
  for (int i = 0; i < type.rank(); ++i) type.shape[i] = low[i] + type.shape[i] + high[i];
  return type;
}

absl::Status EvaluatePad(Evaluation& e) {
  StridedView target = Dense(e.result);
  StridedCopy(e.result.dims(), e.operands[1], {0, Dims(e.result.rank(), 0)}, e.result, target);
  target.offset = Dot(e.attrs["low"], target.strides);
  StridedCopy(e.operands[0].dims(), e.operands[0], Dense(e.operands[0]), e.result, target);
  return absl::OkStatus();
}

absl::StatusOr<Type> InferConcat(Inference& in) {
  Type type = in.type(0);
  WEFT_ASSIGN_OR_RETURN(const Dims axis, in.Ints("axis", 1, 0, type.rank() - 1));
  for (int operand = 1; operand < in.count(); ++operand) {
    WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, operand));
    if (in.type(operand).rank() != type.rank()) return in.Error("ranks differ");
    for (int i = 0; i < type.rank(); ++i) {
      const Expr& dim = in.type(operand).shape[i];
      if (i == axis[0]) {
        type.shape[i] = type.shape[i] + dim;
      } else {
        WEFT_RETURN_IF_ERROR(
            in.Require(Eq(type.shape[i], dim), "dims other than the joined one differ"));
      }
    }
  }
  return type;
}

absl::Status EvaluateConcat(Evaluation& e) {
  const int64_t axis = e.attrs["axis"][0];
  StridedView target = Dense(e.result);
  for (const HostTensor& part : e.operands) {
    StridedCopy(part.dims(), part, Dense(part), e.result, target);
    target.offset += part.dims()[axis] * target.strides[axis];
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> ViewOps() {
  return {{Op::kReshape, "reshape", OpKind::kView, 1, InferReshape, EvaluateReshape},
          {Op::kTranspose, "transpose", OpKind::kView, 1, InferTranspose, EvaluateTranspose},
          {Op::kBroadcast, "broadcast", OpKind::kView, 1, InferBroadcast, EvaluateBroadcast},
          {Op::kSlice, "slice", OpKind::kView, 1, InferSlice, EvaluateSlice},
          {Op::kPad, "pad", OpKind::kView, 2, InferPad, EvaluatePad},
          {Op::kConcat, "concat", OpKind::kView, kVariadic, InferConcat, EvaluateConcat}};
}

}  // namespace weft::ir
