// Ops that fold axes.
#include <algorithm>
#include <limits>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"
#include "weft/ir/op_kind.h"

namespace weft::onnx {
namespace {

using Reduction = Value (*)(Value, const Dims&);

Value Sum(Value x, const Dims& axes) { return Reduce(Op::kReduceSum, x, axes); }

template <Op kOp>
Value Extreme(Value x, const Dims& axes) {
  if (x.dtype() != DType::kBool) return Reduce(kOp, x, axes);
  return Cast(Reduce(kOp, Cast(x, DType::kU8), axes), DType::kBool);
}

// Applies a function of floats to a tensor that may hold integers.
Value ViaFloat(Op op, Value x) {
  return IsFloat(x.dtype()) ? Unary(op, x) : Cast(Unary(op, Cast(x, DType::kF32)), x.dtype());
}

Value Length(Value x, const Dims& axes) {
  if (IsFloat(x.dtype())) return Unary(Op::kSqrt, Sum(x * x, axes));
  const Value wide = Cast(x, DType::kU64);
  return Cast(WholeRoot(Sum(wide * wide, axes)), x.dtype());
}

Value LogSumExp(Value x, const Dims& axes) {
  if (!IsFloat(x.dtype())) return Cast(LogSumExp(Cast(x, DType::kF32), axes), x.dtype());
  Value peak = Reduce(Op::kReduceMax, x, axes);
  const Value finite = Less(Unary(Op::kAbs, peak), std::numeric_limits<double>::infinity());
  peak = Select(finite, peak, x.builder().Scalar(x.dtype(), 0));
  return Unary(Op::kLog, Sum(Unary(Op::kExp, x - peak), axes)) + peak;
}

Value DropAxes(Call& call, Value y, Dims axes) {
  if (call.Int("keepdims", 1) != 0 || !call.ok()) return y;
  for (int64_t& axis : axes) axis = y.Axis(axis);
  Shape shape;
  for (int i = 0; i < y.rank(); ++i) {
    if (std::ranges::count(axes, i) == 0) shape.push_back(y.dim(i));
  }
  return Reshape(y, shape);
}

Value ReduceAxes(Call& call, Reduction reduction) {
  Dims axes = call.IntsFrom("axes", 1).value_or(Dims());
  if (call.Int("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = AxisRange(0, call[0].rank());
  return DropAxes(call, reduction(call[0], axes), axes);
}

Value Arg(Call& call, Op op) {
  const int64_t axis = call.Int("axis", 0);
  return DropAxes(call, ArgExtreme(op, call[0], axis, call.Int("select_last_index", 0) != 0),
                  {axis});
}

// Before opset 13 the input is taken as a matrix, cut at the axis.
Dims SoftmaxAxes(Call& call) {
  if (call.opset() >= 13) return {call.Int("axis", -1)};
  return AxisRange(call[0].Axis(call.Int("axis", 1)), call[0].rank());
}

Value Cumulative(Call& call, Op op) {
  const int64_t axis = call[0].Axis(call.OneInt(1));
  const bool reverse = call.Int("reverse", 0) != 0;
  Value x = reverse ? Reverse(call[0], axis) : call[0];
  if (call.Int("exclusive", 0) != 0 && call.ok()) {
    Shape low(x.rank(), 0);
    low[axis] = 1;
    const Value identity = call.builder().Constant(IdentityOf(Combiner(op), x.dtype()));
    x = SliceAxis(Pad(x, identity, low, Shape(x.rank(), 0)), axis, 0, x.dim(axis));
  }
  x = Accumulate(op, x, axis);
  return reverse ? Reverse(x, axis) : x;
}

Value Hardmax(Call& call) {
  const Dims axes = SoftmaxAxes(call);
  if (axes.empty()) return call.Fail("a scalar has no axis");
  Expr length = 1;
  for (const int64_t axis : axes) length = length * call[0].dim(axis);
  const int64_t axis = call[0].Axis(axes[0]);
  const Value x = ReshapeAxes(call[0], axis, std::ssize(axes), {length});
  const Value first = ArgExtreme(Op::kReduceMax, x, axis, false);
  return Reshape(
      Cast(Equal(first, AlongAxis(call.builder().Iota(length), axis, x.rank())), x.dtype()),
      call[0].shape());
}

}  // namespace

Lowerings ReductionLowerings() {
  Lowerings ops = {
      {"ArgMax", [](Call& c) { return Arg(c, Op::kReduceMax); }},
      {"ArgMin", [](Call& c) { return Arg(c, Op::kReduceMin); }},
      {"CumProd", [](Call& c) { return Cumulative(c, Op::kCumProd); }},
      {"CumSum", [](Call& c) { return Cumulative(c, Op::kCumSum); }},
      {"Hardmax", Hardmax},
      {"GlobalAveragePool", [](Call& c) { return Mean(c[0], AxisRange(2, c[0].rank())); }},
      {"GlobalMaxPool",
       [](Call& c) { return Reduce(Op::kReduceMax, c[0], AxisRange(2, c[0].rank())); }},
      {"LogSoftmax", [](Call& c) { return LogSoftmax(c[0], SoftmaxAxes(c)); }},
      {"Softmax", [](Call& c) { return Softmax(c[0], SoftmaxAxes(c)); }},
  };
  for (const auto& [name, reduction] : std::initializer_list<std::pair<const char*, Reduction>>{
           {"ReduceL1", [](Value x, const Dims& axes) { return Sum(Unary(Op::kAbs, x), axes); }},
           {"ReduceL2", Length},
           {"ReduceLogSum",
            [](Value x, const Dims& axes) { return ViaFloat(Op::kLog, Sum(x, axes)); }},
           {"ReduceLogSumExp", LogSumExp},
           {"ReduceMax", Extreme<Op::kReduceMax>},
           {"ReduceMean", ir::Mean},
           {"ReduceMin", Extreme<Op::kReduceMin>},
           {"ReduceProd",
            [](Value x, const Dims& axes) { return Reduce(Op::kReduceProd, x, axes); }},
           {"ReduceSum", Sum},
           {"ReduceSumSquare", [](Value x, const Dims& axes) { return Sum(x * x, axes); }}}) {
    ops[name] = [reduction = reduction](Call& c) { return ReduceAxes(c, reduction); };
  }
  return ops;
}

}  // namespace weft::onnx
