#include "weft/compiler/codegen/dequantise.h"

#include <algorithm>

#include "weft/compiler/codegen/choices.h"

namespace weft::compiler {

using ir::Op;

Val EmitDequantise(Emitter& emitter, const ir::Node& node, const Index& index) {
  Code& code = emitter.code();
  const DType packed = emitter.graph()[node.operands[0]].type.dtype;
  const int64_t bits = node.ints("bits")[0];
  const int64_t fields = int64_t{8} * SizeOf(packed) / bits;
  Index at = index;
  at.back() = code.Simplify(FloorDiv(index.back(), fields));
  Val field = emitter.Emit(node.operands[0], at);
  if (fields > 1) {
    // Up to the top of a word and down again, which also spreads a sign.
    const DType word = KindOf(packed) == 'i' ? DType::kI32 : DType::kU32;
    const Expr above = code.Simplify(32 - bits - Mod(index.back(), fields) * bits);
    const Val shift = Apply(code, Op::kCast, word, {EmitIota(code, above)});
    const int lanes = std::max(field.lanes, shift.lanes);
    field = Let(code, word, lanes,
                absl::StrCat("(", Spread(Apply(code, Op::kCast, word, {field}), lanes), " << ",
                             Spread(shift, lanes), ") >> ", 32 - bits));
    field = Apply(code, Op::kCast, DType::kI32, {field});
  }
  const DType real = node.type.dtype == DType::kF64 ? DType::kF64 : DType::kF32;
  const auto parameter = [&](int operand) {
    const ir::Shape& shape = emitter.graph()[node.operands[operand]].type.shape;
    at = index;
    const int64_t axis = node.ints("axis")[0];
    at[axis] = code.Simplify(FloorDiv(at[axis], node.attr("block")[0]));
    for (size_t i = 0; i < at.size(); ++i) at[i] = shape[i] == 1 ? 0 : at[i];
    return Apply(code, Op::kCast, real, {emitter.Emit(node.operands[operand], at)});
  };
  const Val centred =
      Apply(code, Op::kSub, real, {Apply(code, Op::kCast, real, {field}), parameter(2)});
  Val value = Apply(code, Op::kMul, real, {centred, parameter(1)});
  value.dtype = node.type.dtype;
  return value;
}

}  // namespace weft::compiler
