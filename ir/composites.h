// Operations that are compositions of the primitives. Fusion turns each into one kernel.
#pragma once

#include "weft/ir/builder.h"

namespace weft::ir {

Value Sigmoid(Value x);
Value Gelu(Value x, bool tanh_approximation);

// Reduced axes remain, with size 1.
Value Mean(Value x, const Dims& axes);
// The position of the first extreme, or of the last, as int64. `op` is kReduceMax or kReduceMin.
Value ArgExtreme(Op op, Value x, int64_t axis, bool last);
Value Softmax(Value x, const Dims& axes);
Value LogSoftmax(Value x, const Dims& axes);
// (x - mean) / sqrt(variance + epsilon)
Value Standardize(Value x, const Dims& axes, double epsilon);
// x / sqrt(mean(x * x) + epsilon)
Value RmsNormalize(Value x, const Dims& axes, double epsilon);

// Keys's cubic kernel at a distance of up to 1 if `near`, and else of 1 to 2.
Value CubicWeight(Value distance, double a, bool near);

// `weights` is [channels, out / groups, window...]. `slide.low` and `slide.high` are cut from the
// full result; a negative amount extends it with zeros.
Value ConvTranspose(Value x, Value weights, const Slide& slide, int64_t groups);

}  // namespace weft::ir
