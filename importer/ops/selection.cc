// Ops that choose elements by their values, and mostly give as many as they find.
#include <utility>

#include "weft/importer/call.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// A size that a scalar on the device holds.
Expr ReadCount(Value scalar, const Expr& most) {
  ir::Builder& builder = scalar.builder();
  const Shape count = ReadValues(scalar);
  if (!builder.ok()) return 0;
  builder.Require(Ge(count[0], 0), "a count is negative");
  builder.Require(Le(count[0], most), "a count is too large");
  return count[0];
}

// Where a vector of bools is true, in order.
Value Positions(Value mask) {
  const Value count = Reduce(Op::kReduceSum, Cast(mask, DType::kI32), {0});
  return Sort(mask, 0, ReadCount(count, mask.dim(0)), /*descending=*/true);
}

// [rank, count]
Value Coordinates(Value positions, const Shape& shape) {
  std::vector<Value> rows(shape.size(), positions);
  for (size_t i = shape.size(); i-- > 0;) {
    const Value dim = positions.builder().Dim(shape[i]);
    rows[i] = Unsqueeze(i > 0 ? positions % dim : positions, 0);
    positions = positions / dim;
  }
  return ir::Concat(rows, 0);
}

Value NonZero(Call& call) {
  return Coordinates(Positions(Flatten(Cast(call[0], DType::kBool))),
                     call[0].rank() > 0 ? call[0].shape() : Shape{1});
}

Value Compress(Call& call) {
  const Value x = call.Has("axis") ? call[0] : Flatten(call[0]);
  const int64_t axis = call.Int("axis", 0);
  return Take(x, Positions(SliceAxis(call[1], 0, 0, Min(call[1].dim(0), x.dim(axis)))), axis);
}

Results TopK(Call& call) {
  const int64_t axis = call.Int("axis", -1);
  call.Ignore("sorted");
  const Expr count = call.opset() < 10 ? call.Int("k", 1) : call.Size(1);
  const Value order = Sort(call[0], axis, count, call.Int("largest", 1) != 0);
  return std::vector{TakeAlong(call[0], order, axis), order};
}

// The order of a vector's elements, or of a matrix's rows as in a dictionary.
Value RisingOrder(Value keys) {
  if (keys.rank() == 1) return Sort(keys, 0, keys.dim(0), /*descending=*/false);
  return keys.builder().Add(
      {.op = Op::kSort,
       .operands = {keys.id()},
       .attrs = {{"count", {keys.dim(0)}}, {"descending", {0}}, {"tuples", {1}}}});
}

Results Unique(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call.Has("axis") ? call[0] : Flatten(call[0]);
  const int64_t axis = call.Int("axis", 0);
  const Expr length = x.dim(axis);
  Value keys = MoveAxis(x, axis, 0);
  if (!call.ok()) return x;
  if (keys.rank() > 1)
    keys = Reshape(keys, {length, Product(absl::MakeConstSpan(keys.shape()).subspan(1))});

  const Value order = RisingOrder(keys);
  const Value sorted = Take(keys, order, 0);
  const Value at = builder.Iota(length);
  Value differs = Not(Equal(sorted, SliceAxis(PadAxis(sorted, 0, 1, 0), 0, 0, length)));
  if (keys.rank() > 1)
    differs = Cast(Flatten(Reduce(Op::kReduceMax, Cast(differs, DType::kU8), {1})), DType::kBool);
  const Value is_new = differs | Equal(at, 0.0);
  const Value starts = Positions(is_new);
  const Expr count = starts.dim(0);
  Value firsts = Take(order, starts, 0);
  Value inverse =
      Scatter(at, {-1}, {order}, Accumulate(Op::kCumSum, Cast(is_new, DType::kI64), 0) - 1.0);
  Value counts =
      SliceAxis(ir::Concat({starts, builder.DimList({length})}, 0), 0, 1, count) - starts;
  if (call.Int("sorted", 1) == 0) {
    const Value by_appearance = Sort(firsts, 0, count, false);
    const Value numbers = builder.Iota(count);
    firsts = Take(firsts, by_appearance, 0);
    counts = Take(counts, by_appearance, 0);
    inverse = Take(Scatter(numbers, {-1}, {by_appearance}, numbers), inverse, 0);
  }
  return std::vector{Take(x, firsts, axis), firsts, inverse, counts};
}

// Boxes by their low and then their high corners.
Value Corners(Value boxes, bool centred) {
  const Value a = SliceAxis(boxes, 2, 0, 2);
  const Value b = SliceAxis(boxes, 2, 2, 2);
  return centred ? ir::Concat({a - b * 0.5, a + b * 0.5}, 2)
                 : ir::Concat({Minimum(a, b), Maximum(a, b)}, 2);
}

Value NonMaxSuppression(Call& call) {
  ir::Builder& builder = call.builder();
  const Value scores = call[1];
  if (scores.rank() != 3 || call[0].rank() != 3)
    return call.Fail("the boxes and the scores need rank 3");
  builder.Require(Eq(call[0].dim(2), 4), "a box needs 4 coordinates");
  ir::Node suppress = {
      .op = Op::kSuppress,
      .attrs = {{"count", {Min(call.HasInput(2) ? Max(call.Size(2), 0) : 0, scores.dim(2))}}}};
  const auto add = [&](Value x) { suppress.operands.push_back(Cast(x, DType::kF32).id()); };
  add(Corners(call[0], call.Int("center_point_box", 0) != 0));
  add(scores);
  add(call.HasInput(3) ? Reshape(call[3], {}) : builder.Scalar(DType::kF32, 0));
  if (call.HasInput(4)) add(Reshape(call[4], {}));
  const Value chosen = builder.Add(std::move(suppress));
  if (!call.ok()) return scores;
  const Value positions = Positions(Flatten(LessEqual(0.0, chosen)));
  const Value classes = SliceAxis(Coordinates(positions, chosen.shape()), 0, 0, 2);
  return SwapAxes(ir::Concat({classes, Unsqueeze(Take(Flatten(chosen), positions, 0), 0)}, 0), 0,
                  1);
}

}  // namespace

Lowerings SelectionLowerings() {
  return {{"Compress", Compress},
          {"NonMaxSuppression", NonMaxSuppression},
          {"NonZero", NonZero},
          {"TopK", TopK},
          {"Unique", Unique}};
}

}  // namespace weft::onnx
