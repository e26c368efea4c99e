// Ops that choose elements by their values, and mostly give as many as they find.
#include <array>
#include <cmath>
#include <utility>

#include "weft/importer/call.h"
#include "weft/ir/body.h"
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
  ir::Builder& builder = mask.builder();
  const Expr length = mask.dim(0);
  const Value flags = Cast(mask, DType::kI32);
  const Value seen = Cast(Accumulate(Op::kCumSum, flags, 0), DType::kI64);
  const Value at = builder.Iota(length);
  // The others fill the end, so that no two have one place.
  const Value from_end = seen - at - 1.0;
  const Value place = Select(mask, seen - 1.0, from_end);
  const Value sorted = Scatter(at, {-1}, {place}, at);
  return SliceAxis(sorted, 0, 0, ReadCount(Reduce(Op::kReduceSum, flags, {0}), length));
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

// For each row of a matrix, how many rows come before it in a dictionary's order.
Value RowRanks(Value rows) {
  const Value a = Unsqueeze(rows, 0);
  const Value b = Unsqueeze(rows, 1);
  const Value column = rows.builder().Iota(rows.dim(1));
  const Value none = rows.builder().Dim(rows.dim(1));
  const auto first = [&](Value where) {
    return Reduce(Op::kReduceMin, Select(where, column, none), {2});
  };
  const Value first_less = first(Less(a, b));
  return Flatten(
      Reduce(Op::kReduceSum, Cast(Less(first_less, first(Less(b, a))), DType::kI32), {1}));
}

Results Unique(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call.Has("axis") ? call[0] : Flatten(call[0]);
  const int64_t axis = call.Int("axis", 0);
  const Expr length = x.dim(axis);
  Value keys = MoveAxis(x.dtype() == DType::kBool ? Cast(x, DType::kU8) : x, axis, 0);
  if (!call.ok()) return x;
  if (keys.rank() > 1)
    keys = RowRanks(Reshape(keys, {length, Product(absl::MakeConstSpan(keys.shape()).subspan(1))}));

  const Value order = Sort(keys, 0, length, false);
  const Value sorted = Take(keys, order, 0);
  const Value at = builder.Iota(length);
  const Value differs = Not(Equal(sorted, SliceAxis(PadAxis(sorted, 0, 1, 0), 0, 0, length)));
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

// The low and high edges of boxes along one axis.
std::pair<Value, Value> Edges(Value boxes, int axis, bool centred) {
  const Value a = Pick(boxes, -1, axis);
  const Value b = Pick(boxes, -1, axis + 2);
  if (centred) return {a - b * 0.5, a + b * 0.5};
  return {Minimum(a, b), Maximum(a, b)};
}

Value IntersectionOverUnion(Value a, Value b, bool centred) {
  const Value one = a.builder().Scalar(a.dtype(), 1);
  std::array areas = {one, one, one};
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = Edges(a, axis, centred);
    const auto [b_low, b_high] = Edges(b, axis, centred);
    const Value low = Maximum(a_low, b_low);
    areas = {areas[0] * (a_high - a_low), areas[1] * (b_high - b_low),
             areas[2] * Maximum(Minimum(a_high, b_high) - low, 0.0)};
  }
  return areas[2] / (areas[0] + areas[1] - areas[2]);
}

// Each trip keeps the best box that is left in every class, and drops those that overlap it.
Value NonMaxSuppression(Call& call) {
  ir::Builder& builder = call.builder();
  const Value scores = call[1];
  if (scores.rank() != 3 || call[0].rank() != 3)
    return call.Fail("the boxes and the scores need rank 3");
  const bool centred = call.Int("center_point_box", 0) != 0;
  const Expr boxes = scores.dim(2);
  const Value overlap = call.HasInput(3) ? Reshape(call[3], {}) : builder.Scalar(scores.dtype(), 0);
  const Value open = call.HasInput(4) ? Less(Reshape(call[4], {}), scores)
                                      : builder.Full(scores.shape(), DType::kBool, 1);
  const std::vector<Value> kept = While(
      builder, Min(call.HasInput(2) ? call.Size(2) : 0, boxes), {open},
      [&](ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
        body.Require(Lt(trip, boxes), "a trip is past the end");
        const Value lowest = body.Scalar(scores.dtype(), -INFINITY);
        const Value left = Select(carried[0], Use(body, scores), lowest);
        const Value is_best = Equal(left, Reduce(Op::kReduceMax, left, {2})) & carried[0];
        const Value at = body.Iota(boxes);
        const Value best = Reduce(Op::kReduceMin, Select(is_best, at, body.Dim(boxes)), {2});
        const Value all = Use(body, call[0]);
        const Value chosen =
            Gather(all, {0, -1, 3}, {Unsqueeze(Minimum(best, body.Dim(boxes - 1)), 3)},
                   {best.dim(0), best.dim(1), 1, 4});
        const Value ratio = IntersectionOverUnion(Unsqueeze(all, 1), chosen, centred);
        const Value overlaps = Less(Use(body, overlap), ratio);
        const Value next = carried[0] & Not(overlaps | Equal(at, best));
        const Shape any = ReadValues(Reduce(Op::kReduceMax, Cast(next, DType::kU8), {0, 1, 2}));
        return ir::Trip{body.ok() ? any[0] : 0, {next}, {Pick(best, 2, 0)}};
      });
  if (!call.ok()) return scores;
  const Value chosen = MoveAxis(kept[1], 0, 2);
  const Value positions = Positions(Flatten(Less(chosen, builder.Dim(boxes))));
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
