// The primitive operations. Each one's typing rule and reference semantics are in ops/.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "weft/tensor/host_tensor.h"

namespace weft::ir {

// Attributes are in braces; each is a list of expressions. Ops may be added, and their numbers may
// change.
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
  kAsin,
  kAtan,
  kSinh,
  kAsinh,
  kAtanh,
  kErf,
  kFloor,
  kCeil,
  kRound,  // Ties to even.
  kNot,
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers truncate, and a divisor of 0 fails the run.
  kRem,  // Has the sign of the dividend. An integer divisor of 0 fails the run.
  kPow,
  kMax,  // NaN if either operand is.
  kMin,
  kAnd,
  kOr,
  kXor,
  kEq,
  kLt,
  kLe,
  kSelect,   // (condition, if true, if false)
  kCast,     // To the node's dtype, as HostTensor converts.
  kBitcast,  // To the node's dtype, which has the same size. Neither is bool or float16.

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
  // (data, updates, indices...) {axes, combine}: the data, with each update put where a gather
  // would find it. `combine` is 0 to replace, for which no two updates may have one place, or 1 to
  // 4 to add, multiply, or keep the greater or the lesser.
  kScatter,
  // {count, descending}: the int64 positions of the first `count` elements of the last axis, in a
  // stable order in which NaN is the greatest. With {tuples}, it sorts the axis before the last,
  // whose elements compare as words do in a dictionary, and the result lacks the last.
  kSort,
  // (boxes, scores, overlap, least?) {count}: for float32 boxes [batch, n, 4], given by their low
  // and then their high corners, and scores [batch, classes, n], the int64 positions of the first
  // `count` boxes that each class keeps, and then -1. It takes boxes from the highest score down,
  // and of equal ones the first. It keeps those whose score is a number, above the scalar `least`,
  // and whose intersection over union with no kept box is above the scalar `overlap`.
  kSuppress,
  // {length, bins, inverse}: from [..., samples, 1 or 2], real or complex and taken to end in zeros
  // up to `length`, to the first `bins` of its discrete Fourier transform, [..., bins, 2]. Neither
  // direction scales. Of a real signal, bins 0 and length / 2 have an imaginary part of exactly 0.
  kFourier,

  // (data, scales, zeros) {bits, length, axis, block}: (field - zero) * scale, in the scales'
  // dtype.
  // Each integer of the data packs fields of `bits` along the last axis, the lowest first, of which
  // a row has `length`; they are signed if it is. Along `axis` there is a scale and a zero for each
  // `block` elements, and along the others for each element. A dim of 1 serves all.
  kDequantise,

  // {axes}: rising; they remain, with size 1. Reducing nothing gives the identity.
  kReduceSum,
  kReduceProd,
  kReduceMax,
  kReduceMin,
  kCumSum,  // {axis}: inclusive.
  kCumProd,

  // [n, c, spatial...] {window, strides, dilations, low, high}: padding takes no part.
  kWindowSum,
  kWindowMax,
  // [n, c, h, w] {tile, low, size}: the transformed patches, [points, n * tile rows, tile columns,
  // c], of a 3x3 convolution whose result has `size`. See winograd.h.
  kWinogradInput,
  kWinogradOutput,  // {tile, shape}: from such tiles to [n, c, h, w].
  // [batch..., rows..., k] by [batch..., k, n].
  kMatMul,
  // [n, c, spatial...] by [out, c / groups, window...] {strides, dilations, low, high, groups}
  kConv,

  // Control. These run in order, whether or not anything reads them, and bind new symbols.
  kRead,  // One symbol for each element of an integer tensor.
  kLet,   // {values}
  kDraw,  // One symbol, to the count of earlier draws or, with {unseeded}, to 62 random bits.
  // {condition}: runs its first body unless that is 0, and else its second. The operands are the
  // inputs of one and then of the other.
  kIf,
  // {limit, carried}: its symbol counts the trips. The operands are the body's inputs, of which the
  // first are carried. The body returns an expression that is 0 to stop, the next carried values,
  // and then values to stack.
  kWhile,
  // {index}: one of the results of an if or a while. It states its type, and binds the dims that
  // are new.
  kResult,
};

absl::string_view Name(Op op);
std::optional<Op> ParseOp(absl::string_view name);

}  // namespace weft::ir
