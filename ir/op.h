// The primitive operations. Each one's typing rule and reference semantics are in ops/.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "weft/tensor/host_tensor.h"

namespace weft::ir {

// Attributes are in braces; each is a list of expressions.
enum class Op : uint8_t {
  // Sources, which state their own type.
  kInput,
  kConst,
  kDims,  // {values}: an integer or bool tensor of static shape, whose elements are expressions.
  kIota,  // 0, 1, 2, ... as int64.

  // Elementwise. Operands have equal shapes: broadcasts are explicit.
  kNeg,
  kAbs,
  kExp,
  kLog,
  kSqrt,
  kSin,
  kCos,
  kTanh,
  kErf,
  kFloor,
  kCeil,
  kRound,  // Ties to even.
  kNot,
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers truncate, and give 0 for a divisor of 0.
  kRem,  // Has the sign of the dividend; 0 for an integer divisor of 0.
  kPow,
  kMax,  // NaN if either operand is.
  kMin,
  kAnd,
  kOr,
  kXor,
  kEq,
  kLt,
  kLe,
  kSelect,  // (condition, if true, if false)
  kCast,    // To the node's dtype, as HostTensor converts.

  // Views.
  kReshape,    // {shape}
  kTranspose,  // {perm}: result axis i is operand axis perm[i].
  kBroadcast,  // {shape}: of the operand's rank; each operand dim is the result's or 1.
  kSlice,      // {starts, steps, shape}: steps are constant, and may be negative.
  kPad,        // (x, scalar) {low, high}
  kConcat,     // {axis}

  // (data, indices...) {axes}: axis i of the data is indexed by result axis axes[i] or, where that
  // is -1, by the next index operand. Those have the result's shape; a negative index counts from
  // the end, and one out of range fails the run.
  kGather,

  // {axes}: rising; they remain, with size 1. Reducing nothing gives the identity.
  kReduceSum,
  kReduceProd,
  kReduceMax,
  kReduceMin,
  kCumSum,  // {axis}: inclusive.

  // [n, c, spatial...] {window, strides, dilations, low, high}: padding takes no part.
  kWindowSum,
  kWindowMax,
  // [n, c, h, w] {tile, low, size}: the transformed patches, [points, n * tile rows, tile columns,
  // c],
  // of a 3x3 convolution whose result has `size`. See winograd.h.
  kWinogradInput,
  kWinogradOutput,  // {tile, shape}: from such tiles to [n, c, h, w].
  // [batch..., rows..., k] by [batch..., k, n].
  kMatMul,
  // [n, c, spatial...] by [out, c / groups, window...] {strides, dilations, low, high, groups}
  kConv,
};
inline constexpr int kOpCount = static_cast<int>(Op::kConv) + 1;

enum class OpKind : uint8_t {
  kSource,
  kElementwise,
  kView,
  kGather,
  kReduce,
  kScan,
  kWindow,
  kContraction
};

absl::string_view Name(Op op);
OpKind KindOf(Op op);
std::optional<Op> ParseOp(absl::string_view name);

// The elementwise op that a reduction, scan or window folds its elements with.
Op Combiner(Op op);
// The scalar that `combiner` leaves every value unchanged with.
HostTensor IdentityOf(Op combiner, DType dtype);

}  // namespace weft::ir
