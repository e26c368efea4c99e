// The families of ops, and what the ops of one have in common.
#pragma once

#include <cstdint>

#include "weft/ir/op.h"
#include "weft/tensor/host_tensor.h"

namespace weft::ir {

inline constexpr int kOpCount = static_cast<int>(Op::kResult) + 1;

enum class OpKind : uint8_t {
  kSource,
  kElementwise,
  kView,
  kGather,
  kScatter,
  kSort,  // And suppression, which also gives positions in an order.
  kFourier,
  kDequantise,
  kReduce,
  kScan,
  kWindow,
  kContraction,
  kControl
};

OpKind KindOf(Op op);

// A product's optional attribute `bytes` tells of its left operand. The interpreter ignores it.
// Each block of a row may be rounded to 255 steps between its extremes.
inline constexpr int64_t kMayRoundToBytes = 1;
// Its elements are whole numbers from -128 to 127.
inline constexpr int64_t kHoldsBytes = 2;

// The elementwise op that a reduction, scan or window folds its elements with.
Op Combiner(Op op);
// That of a scatter whose `combine` is not 0.
Op ScatterCombiner(int64_t combine);
// The scalar that `combiner` leaves every value unchanged with.
HostTensor IdentityOf(Op combiner, DType dtype);

// A view that maps the elements of its operand one to one.
inline bool IsInvertibleView(Op op) { return op == Op::kReshape || op == Op::kTranspose; }
// A view that maps each element of its result to one of its only operand.
inline bool IsSimpleView(Op op) {
  return IsInvertibleView(op) || op == Op::kBroadcast || op == Op::kSlice;
}

}  // namespace weft::ir
