// Packed integers, with a scale and a zero for each block of them, as floats.
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferDequantise(Inference& in) {
  const Type& data = in.type(0);
  if (!IsInteger(data.dtype) || SizeOf(data.dtype) > 4 || data.rank() == 0)
    return in.Error("the data is not a tensor of integers of up to 32 bits");
  if (!IsFloat(in.type(1).dtype) || in.type(2).dtype == DType::kBool)
    return in.Error("the scales are not floats, or the zeros are not numbers");
  WEFT_ASSIGN_OR_RETURN(const Dims bits, in.Ints("bits", 1, 2, 8));
  if (8 % bits[0] != 0) return in.Error("a field does not have 2, 4 or 8 bits");
  WEFT_ASSIGN_OR_RETURN(const Dims axis, in.Ints("axis", 1, 0, data.rank() - 1));
  WEFT_ASSIGN_OR_RETURN(const Dims block, in.Ints("block", 1, 1));
  WEFT_ASSIGN_OR_RETURN(const Shape length, in.Sizes("length", 1));
  WEFT_RETURN_IF_ERROR(
      in.Require(Le(length[0] * bits[0], data.shape.back() * 8 * SizeOf(data.dtype)),
                 "the data has too few fields"));
  Type type = {in.type(1).dtype, data.shape};
  type.shape.back() = length[0];
  for (const int operand : {1, 2}) {
    const Shape& shape = in.type(operand).shape;
    if (shape.size() != type.shape.size()) return in.Error("ranks differ");
    for (int i = 0; i < type.rank(); ++i) {
      if (shape[i] == 1) continue;
      WEFT_RETURN_IF_ERROR(
          in.Require(Eq(shape[i], CeilDiv(type.shape[i], i == axis[0] ? block[0] : 1)),
                     "there is not one scale and one zero for each block"));
    }
  }
  return type;
}

absl::Status EvaluateDequantise(Evaluation& e) {
  const HostTensor& data = e.operands[0];
  const int64_t bits = e.attrs["bits"][0];
  const int64_t fields = int64_t{8} * SizeOf(data.dtype()) / bits;
  const int64_t axis = e.attrs["axis"][0];
  const int64_t block = e.attrs["block"][0];
  const int64_t sign = KindOf(data.dtype()) == 'i' ? int64_t{1} << (bits - 1) : 0;
  ForEachIndex(e.result.dims(), [&](const Dims& index, int64_t position) {
    const auto parameter = [&](const HostTensor& tensor) {
      int64_t offset = 0;
      for (int i = 0; i < tensor.rank(); ++i) {
        const int64_t dim = tensor.dims()[i];
        offset = offset * dim + (dim == 1 ? 0 : index[i] / (i == axis ? block : 1));
      }
      return tensor.GetDouble(offset);
    };
    const int64_t row = position / e.result.dims().back();
    const int64_t word = data.GetInt(row * data.dims().back() + index.back() / fields);
    const int64_t field = (word >> (index.back() % fields * bits)) & ((1 << bits) - 1);
    e.result.SetDouble(position,
                       (static_cast<double>((field ^ sign) - sign) - parameter(e.operands[2])) *
                           parameter(e.operands[1]));
  });
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> DequantiseOps() {
  return {
      {Op::kDequantise, "dequantise", OpKind::kDequantise, 3, InferDequantise, EvaluateDequantise}};
}

}  // namespace weft::ir
