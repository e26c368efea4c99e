// The functions of ops.h that pick, place and order elements by data.
#include <numeric>

#include "weft/tracer/operation.h"

namespace weft {
namespace {

using ir::Value;
using tracer::Record;
using tracer::Recorder;
using tracer::Values;

Operand AsIndices(const Operand& indices) {
  if (std::holds_alternative<Tensor>(indices.value)) return indices;
  return {Cast(indices, DType::kI64), indices.site};
}

Value Spread(Recorder& recorder, Value x, const ir::Shape& shape) {
  GuardBroadcast(recorder, x.shape(), shape);
  return ir::BroadcastTo(x, shape);
}

// `indices`, with the dims of `x` on every axis but `axis`.
Value Along(Recorder& recorder, Value x, Value indices, int64_t axis) {
  axis = x.Axis(axis);
  if (!recorder.builder().ok() || indices.rank() != x.rank())
    return recorder.builder().Fail(Invalid("the indices must have the rank of the data"));
  ir::Shape shape = x.shape();
  shape[axis] = indices.dim(axis);
  return Spread(recorder, indices, shape);
}

// With no `count`, the whole axis.
std::pair<Tensor, Tensor> Order(const char* name, const Operand& x, const SymInt* count,
                                int64_t axis, bool descending) {
  const std::vector<Tensor> results =
      tracer::RecordMany(name, x.site, {x}, 2, [&](Recorder& recorder, const Values& v) {
        const Expr length = v[0].dim(axis);
        const Value order =
            ir::Sort(v[0], axis, count != nullptr ? recorder.ExprOf(*count) : length, descending);
        return Values{ir::TakeAlong(v[0], order, axis), order};
      });
  return {results[0], results[1]};
}

}  // namespace

Tensor Take(const Operand& x, const Operand& indices, int64_t axis) {
  return Record("Take", x.site, {x, AsIndices(indices)},
                [&](Recorder&, const Values& v) { return ir::Take(v[0], v[1], axis); });
}

Tensor TakeAlong(const Operand& x, const Operand& indices, int64_t axis) {
  return Record("TakeAlong", x.site, {x, AsIndices(indices)},
                [&](Recorder& recorder, const Values& v) {
                  return ir::TakeAlong(v[0], Along(recorder, v[0], v[1], axis), axis);
                });
}

Tensor Scatter(const Operand& x, const Operand& indices, const Operand& updates, int64_t axis,
               ScatterMode mode) {
  // A number takes the dtype of `x`, and not that of the indices.
  std::vector<Operand> operands = {x, AsIndices(indices)};
  if (std::holds_alternative<Tensor>(updates.value)) operands.push_back(updates);
  return Record("Scatter", x.site, operands, [&](Recorder& recorder, const Values& v) {
    const Value places = Along(recorder, v[0], v[1], axis);
    if (!recorder.builder().ok()) return places;
    const Value values = Spread(recorder, ToValue(recorder, updates, v[0].dtype()), places.shape());
    Dims axes(v[0].rank());
    std::iota(axes.begin(), axes.end(), 0);
    axes[v[0].Axis(axis)] = -1;
    return ir::Scatter(v[0], axes, {places}, values, static_cast<int64_t>(mode));
  });
}

std::pair<Tensor, Tensor> Sort(const Operand& x, int64_t axis, bool descending) {
  return Order("Sort", x, nullptr, axis, descending);
}

std::pair<Tensor, Tensor> TopK(const Operand& x, const SymInt& k, int64_t axis, bool largest) {
  return Order("TopK", x, &k, axis, largest);
}

}  // namespace weft
