// Det and Inverse, by Gauss-Jordan elimination with partial pivoting: a trip for each column.
#include "weft/importer/call.h"
#include "weft/ir/composites.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// Turns the first columns of [batch, n, n or more] into the identity. Returns the matrices, and the
// determinants of those columns as [batch, 1, 1].
std::vector<Value> Eliminate(Value matrices) {
  ir::Builder& builder = matrices.builder();
  const DType dtype = matrices.dtype();
  const Expr size = matrices.dim(1);
  const Value ones = builder.Full({matrices.dim(0), 1, 1}, dtype, 1);
  return While(builder, size, {matrices, ones},
               [&](ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
                 body.Require(Lt(trip, size), "a trip is past the end");
                 const Value row = AlongAxis(body.Iota(size), 1, 3);
                 const Value here = body.Dim(trip);
                 const Value sizes = Unary(Op::kAbs, SliceAxis(carried[0], 2, trip, 1));
                 const Value above = body.Scalar(dtype, -1);
                 const Value best =
                     ArgExtreme(Op::kReduceMax, Select(Less(row, here), above, sizes), 1, false);
                 const Value is_here = Equal(row, here);
                 const Value source = Select(is_here, best, Select(Equal(row, best), here, row));
                 const Value swapped =
                     TakeAlong(carried[0], BroadcastTo(source, carried[0].shape()), 1);
                 const Value top = SliceAxis(swapped, 1, trip, 1);
                 const Value pivot = SliceAxis(top, 2, trip, 1);
                 const Value unit = top / Select(Equal(pivot, 0.0), above, pivot);
                 const Value cleared = swapped - SliceAxis(swapped, 2, trip, 1) * unit;
                 const Value factor = Select(Equal(best, here), pivot, -pivot);
                 return ir::Trip{1, {Select(is_here, unit, cleared), carried[1] * factor}};
               });
}

Value Matrices(const Call& call) {
  const Shape shape = call[0].shape();
  if (shape.size() < 2) return call.Fail("the input has no matrices");
  call.builder().Require(Eq(call[0].dim(-2), shape.back()), "the matrices are not square");
  const Value x = Cast(call[0], call[0].dtype() == DType::kF64 ? DType::kF64 : DType::kF32);
  return ReshapeAxes(x, 0, x.rank() - 2, {Product(absl::MakeSpan(shape).first(shape.size() - 2))});
}

Value Det(Call& call) {
  const std::vector<Value> results = Eliminate(Matrices(call));
  if (!call.ok()) return call[0];
  const Shape shape = call[0].shape();
  return Cast(Reshape(results[1], {shape.begin(), shape.end() - 2}), call[0].dtype());
}

Value Inverse(Call& call) {
  const Value x = Matrices(call);
  const Value positions = call.builder().Iota(x.dim(1));
  const Value identity = Cast(Equal(Unsqueeze(positions, 1), positions), x.dtype());
  const std::vector<Value> results =
      Eliminate(ir::Concat({x, BroadcastTo(identity, x.shape())}, 2));
  if (!call.ok()) return x;
  return Cast(Reshape(SliceAxis(results[0], 2, x.dim(1), x.dim(1)), call[0].shape()),
              call[0].dtype());
}

}  // namespace

Lowerings DeterminantLowerings() { return {{"Det", Det}, {"com.microsoft.Inverse", Inverse}}; }

}  // namespace weft::onnx
