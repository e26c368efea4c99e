#include "weft/importer/sequence.h"

#include <algorithm>
#include <set>
#include <string>

#include "weft/ir/control.h"
#include "weft/ir/fold.h"
#include "weft/support/status.h"

namespace weft::onnx {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;

void Narrow(CommonDims& common, const CommonDims& other, ir::Builder& builder) {
  if (common.size() != other.size()) {
    builder.Fail(Unsupported("the tensors of a sequence of unknown length differ in rank"));
    return;
  }
  for (size_t i = 0; i < common.size(); ++i) {
    if (common[i] && !(other[i] && builder.facts().Proves(Eq(*common[i], *other[i]))))
      common[i].reset();
  }
}

CommonDims AllOf(const Shape& shape) { return {shape.begin(), shape.end()}; }

Expr ReadOne(Value x) {
  const Shape values = ReadValues(x);
  return values.empty() ? 0 : values[0];
}

// How many elements come before the tensor at `position`.
Expr StartOf(const Packed& packed, const Expr& position) {
  if (position == 0) return 0;
  if (position == packed.count()) return packed.flat.dim(0);
  Expr size = 1;
  for (const std::optional<Expr>& dim : packed.common) size = size * dim.value_or(Expr::Invalid());
  if (size.valid()) return size * position;
  const Value sizes = Reduce(Op::kReduceProd, SliceAxis(packed.dims, 0, 0, position), {1});
  return ReadOne(Reduce(Op::kReduceSum, sizes, {0}));
}

// Parts of `lengths` lie side by side in each of `outer` runs of `total` rows. For each row of the
// parts, taken one part after another, this gives its place there.
Value PlacesOfRows(Value lengths, const Expr& outer, const Expr& total) {
  ir::Builder& builder = lengths.builder();
  const Value runs = builder.Dim(outer);
  const Value ends = Accumulate(Op::kCumSum, lengths, 0);
  const Value marks = Scatter(builder.Full({outer * total + 1}, DType::kI64, 0), {-1},
                              {ends * runs}, builder.Full(lengths.shape(), DType::kI64, 1), 1);
  const Value part = SliceAxis(Accumulate(Op::kCumSum, marks, 0), 0, 0, outer * total);
  const Value length = Take(lengths, part, 0);
  const Value start = Take(ends, part, 0) - length;
  const Value within = builder.Iota(outer * total) - start * runs;
  const Value run = within / length;
  return run * (builder.Dim(total) - length) + within + start;
}

}  // namespace

SequenceForm FormOf(const Sequence& sequence) {
  SequenceForm form = {sequence.dtype};
  if (sequence.packed) form.common = sequence.packed->common;
  for (const Value x : sequence.loose) {
    if (!form.common) form = {x.dtype(), AllOf(x.shape())};
    Narrow(*form.common, AllOf(x.shape()), x.builder());
  }
  return form;
}

SequenceForm Merge(const SequenceForm& a, const SequenceForm& b, ir::Builder& outer) {
  SequenceForm form = a.common ? a : b;
  if (!form.common) return form;
  if (b.common) Narrow(*form.common, *b.common, outer);
  for (std::optional<Expr>& dim : *form.common) {
    std::set<std::string> used;
    if (dim) dim->CollectSymbols(used);
    if (!std::ranges::includes(outer.graph().symbols(), used)) dim.reset();
  }
  return form;
}

Packed Unstack(Value stack) {
  Shape shape = stack.shape();
  const Expr count = stack.dim(0);
  if (!shape.empty()) shape.erase(shape.begin());
  const Value dims = BroadcastTo(stack.builder().DimList(shape), {count, std::ssize(shape)});
  return {Flatten(stack), dims, AllOf(shape)};
}

Packed Join(const std::vector<Packed>& parts) {
  std::vector<Value> flats;
  std::vector<Value> dims;
  CommonDims common = parts[0].common;
  for (const Packed& part : parts) {
    flats.push_back(part.flat);
    dims.push_back(part.dims);
    Narrow(common, part.common, part.flat.builder());
  }
  return parts.size() == 1 ? parts[0] : Packed{ir::Concat(flats, 0), ir::Concat(dims, 0), common};
}

Packed Pack(ir::Builder& builder, const Sequence& sequence, const SequenceForm& form) {
  const CommonDims common = form.common.value_or(CommonDims());
  std::vector<Packed> parts;
  if (sequence.packed) parts.push_back(*sequence.packed);
  for (const Value x : sequence.loose) parts.push_back(Unstack(Unsqueeze(x, 0)));
  if (parts.empty()) {
    return {builder.Full({0}, form.dtype, 0), builder.Full({0, std::ssize(common)}, DType::kI64, 0),
            common};
  }
  Packed packed = Join(parts);
  packed.common = common;
  return packed;
}

Packed Pack(ir::Builder& builder, const Sequence& sequence) {
  if (sequence.is_read) *sequence.is_read = true;
  return Pack(builder, sequence, FormOf(sequence));
}

Value ElementAt(const Packed& packed, const Expr& position) {
  Shape shape;
  for (const std::optional<Expr>& dim : packed.common) {
    shape.push_back(dim ? *dim
                        : ReadOne(Pick(Pick(packed.dims, 0, position), 0, std::ssize(shape))));
  }
  return Reshape(SliceAxis(packed.flat, 0, StartOf(packed, position), Product(shape)), shape);
}

Packed Subsequence(const Packed& packed, const Expr& begin, const Expr& end) {
  const Expr start = StartOf(packed, begin);
  const Value flat = SliceAxis(packed.flat, 0, start, StartOf(packed, end) - start);
  return {flat, SliceAxis(packed.dims, 0, begin, end - begin), packed.common};
}

Packed SplitAlong(Value x, int64_t axis, Value lengths) {
  ir::Builder& builder = x.builder();
  const Shape shape = x.shape();
  if (const auto each = UniformNumber(builder.graph(), lengths.id())) {
    const Value parts = ReshapeAxes(x, axis, 1, {lengths.dim(0), static_cast<int64_t>(*each)});
    return Unstack(MoveAxis(parts, axis, 0));
  }
  builder.Require(Eq(ReadOne(Reduce(Op::kReduceSum, lengths, {0})), shape[axis]),
                  "the parts do not add up to the dim");
  builder.Require(Ge(ReadOne(Reduce(Op::kReduceMin, lengths, {0})), 0), "a length is negative");
  const absl::Span<const Expr> all = shape;
  const Expr outer = Product(all.first(axis));
  Value rows = Reshape(x, {outer * shape[axis], Product(all.subspan(axis + 1))});
  if (outer != 1) rows = Take(rows, PlacesOfRows(lengths, outer, shape[axis]), 0);
  const Value is_cut = Equal(builder.Iota(x.rank()), static_cast<double>(axis));
  const Value column = Unsqueeze(lengths, 1);
  Packed packed = {Flatten(rows), Select(is_cut, column, builder.DimList(shape)), AllOf(shape)};
  packed.common[axis].reset();
  return packed;
}

Value JoinAlong(const Packed& packed, int64_t axis, bool is_new) {
  ir::Builder& builder = packed.flat.builder();
  const int64_t rank = std::ssize(packed.common) + (is_new ? 1 : 0);
  if (axis < -rank || axis >= rank) return builder.Fail(Invalid("axis ", axis, " is out of range"));
  if (axis < 0) axis += rank;
  builder.Require(Ge(packed.count(), 1), "the sequence is empty");
  const bool is_ragged = !is_new && !packed.common[axis];
  Shape shape;
  for (const std::optional<Expr>& dim : packed.common) {
    if (dim) {
      shape.push_back(*dim);
      continue;
    }
    const Value column = Pick(packed.dims, 1, std::ssize(shape));
    const bool is_joined = is_ragged && std::ssize(shape) == axis;
    shape.push_back(ReadOne(Reduce(is_joined ? Op::kReduceSum : Op::kReduceMax, column, {0})));
    if (!is_joined) {
      builder.Require(Eq(shape.back(), ReadOne(Reduce(Op::kReduceMin, column, {0}))),
                      "dims other than the joined one differ");
    }
  }
  if (!is_ragged) {
    shape.insert(shape.begin(), packed.count());
    const Value stack = MoveAxis(Reshape(packed.flat, shape), 0, axis);
    return is_new ? stack : ReshapeAxes(stack, axis, 2, {packed.count() * shape[axis + 1]});
  }
  const absl::Span<const Expr> all = shape;
  const Expr outer = Product(all.first(axis));
  if (outer == 1) return Reshape(packed.flat, shape);
  const Value rows = Reshape(packed.flat, {outer * shape[axis], Product(all.subspan(axis + 1))});
  const Value places = PlacesOfRows(Pick(packed.dims, 1, axis), outer, shape[axis]);
  return Reshape(Scatter(rows, {-1, 1}, {Unsqueeze(places, 1)}, rows), shape);
}

}  // namespace weft::onnx
