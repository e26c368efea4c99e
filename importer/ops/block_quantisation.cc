// Products and tables whose weights have a scale for each block.
#include "weft/importer/ops/block_quantisation.h"

#include "weft/importer/tensors.h"
#include "weft/ir/op_kind.h"

namespace weft::onnx {
namespace {

bool HasUsualBits(const Call& call, int64_t bits) {
  if (bits != 2 && bits != 4 && bits != 8) call.Refuse("only 2, 4 and 8 bits are supported");
  return call.ok();
}

Value Fields(Value bytes, int64_t bits, const Expr& length) {
  ir::Builder& builder = bytes.builder();
  if (!builder.ok()) return bytes;
  if (const ir::Node& node = builder.graph()[bytes.id()];
      node.op == Op::kConst && length.is_constant()) {
    const absl::StatusOr<HostTensor> fields = UnpackRows(node.value, bits, length.constant());
    return fields.ok() ? builder.Constant(*fields) : builder.Fail(fields.status());
  }
  const Value one = builder.Scalar(DType::kF32, 1);
  return Dequantise(bytes, one, builder.Scalar(DType::kF32, 0), {bits, length});
}

// A constant stays one, which a reshape of a large one would not until the graph is simplified.
Value Rows(Value x, int64_t count) {
  ir::Builder& builder = x.builder();
  const Shape shape = {count, FloorDiv(Product(x.shape()), count)};
  if (!builder.ok()) return x;
  const ir::Node& node = builder.graph()[x.id()];
  if (node.op != Op::kConst || Product(shape) != node.value.size()) return Reshape(x, shape);
  return builder.Constant(node.value.Reshaped(*ir::StaticDims(shape)));
}

Value MatMulNBits(Call& call) {
  const int64_t depth = call.Int("K", 0);
  const int64_t columns = call.Int("N", 0);
  const int64_t bits = call.Int("bits", 4);
  const int64_t block = call.Int("block_size", 0);
  const bool allows_bytes = call.Int("accuracy_level", 0) == 4;
  call.RefuseIfSet("weight_prepacked");
  if (depth < 1 || columns < 1 || block < 1) call.Fail("K, N and block_size must be positive");
  if (!HasUsualBits(call, bits)) return call[0];
  const Value bytes = Rows(call[1], columns);
  Value scales = Rows(call[2], columns);
  std::optional<Value> zeros;
  if (call.HasInput(3)) zeros = Rows(call[3], columns);
  ir::Quantisation form = {bits, depth, 1, block};
  if (call.HasInput(4)) {
    // Each step of the sum names its block.
    const Value blocks = SliceAxis(call[4], 0, 0, depth);
    if (zeros && !IsFloat(zeros->dtype())) zeros = Fields(*zeros, bits, scales.dim(1));
    if (zeros) zeros = Cast(Take(*zeros, blocks, 1), DType::kF32);
    scales = Take(scales, blocks, 1);
    form.block = 1;
  }
  const Value weights = DequantiseBytes(bytes, scales, zeros, form);
  Value y = MatMul(call[0], SwapAxes(Cast(weights, call[0].dtype()), 0, 1));
  if (call.ok() && allows_bytes && call.builder().graph()[y.id()].op == Op::kMatMul) {
    ir::Node product = call.builder().graph()[y.id()];
    product.attrs["bytes"] = {ir::kMayRoundToBytes};
    y = call.builder().Add(std::move(product));
  }
  return call.HasInput(5) ? y + call[5] : y;
}

Value GatherBlockQuantized(Call& call) {
  ir::Builder& builder = call.builder();
  const Datum& data = call.datum(0);
  const int64_t bits = call.Int("bits", 4);
  const int64_t along = call[0].Axis(call.Int("gather_axis", 0));
  const int64_t block = call.Int("block_size", 128);
  ir::Quantisation form = {8, call[0].dim(-1), call[0].Axis(call.Int("quantize_axis", 1)), block};
  if (!call.ok()) return call[0];
  if (block == 0) form.block = call[0].dim(form.axis).AsConstant().value_or(0);
  Value table = call[0];
  if (IsFloat(table.dtype())) {
    const Value blocks = builder.Iota(table.dim(form.axis)) / static_cast<double>(form.block);
    table = Cast(table, call[2].dtype()) * Take(call[2], blocks, form.axis);
  } else if (data.narrow != nullptr) {
    if (data.packed) form.bits = data.narrow->bits;
    const Value zeros = call.HasInput(3) ? call.Whole(3) : builder.Scalar(DType::kF32, 0);
    table = Dequantise(data.packed.value_or(table), call[2], zeros, form);
  } else if (HasUsualBits(call, bits)) {
    form.bits = bits;
    form.length = form.length * (8 / bits);
    table = DequantiseBytes(table, call[2], call.datum(3).tensor, form);
  }
  // An index that is out of range gives zeros.
  const Value indices = Cast(call[1], DType::kI64);
  const Value rows = builder.Dim(table.dim(along));
  const Value within = Minimum(Maximum(indices, -rows), rows - 1.0);
  const Value is_valid = ReshapeAxes(Equal(indices, within), indices.rank(), 0,
                                     Shape(std::max<int64_t>(table.rank() - along - 1, 0), 1));
  const Value picked = Take(table, within, along);
  return Select(is_valid, picked, builder.Scalar(table.dtype(), 0));
}

}  // namespace

Value DequantiseBytes(Value bytes, Value scales, std::optional<Value> zeros,
                      const ir::Quantisation& form) {
  if (!zeros) {
    zeros = bytes.builder().Scalar(DType::kF32, 1 << (form.bits - 1));
  } else if (!IsFloat(zeros->dtype())) {
    zeros = Fields(*zeros, form.bits, scales.dim(-1));
  }
  return Dequantise(bytes, scales, *zeros, form);
}

Lowerings BlockQuantisationLowerings() {
  return {{"com.microsoft.GatherBlockQuantized", GatherBlockQuantized},
          {"com.microsoft.MatMulNBits", MatMulNBits}};
}

}  // namespace weft::onnx
