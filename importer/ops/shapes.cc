// Ops that make tensors, read shapes, or give elements a new shape.
#include <algorithm>
#include <cmath>

#include "weft/importer/call.h"
#include "weft/ir/control.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/text.h"

namespace weft::onnx {
namespace {

Datum Constant(Call& call) {
  HostTensor value;
  if (call.Has("value_float")) {
    value = HostTensor::OfDoubles(DType::kF32, {call.Float("value_float", 0)}).Reshaped({});
  } else if (call.Has("value_floats")) {
    value = call.ListAsTensor("value_floats", /*floats=*/true);
  } else if (call.Has("value_int")) {
    value = HostTensor::OfInts(DType::kI64, {call.Int("value_int", 0)}).Reshaped({});
  } else if (call.Has("value_ints")) {
    value = call.ListAsTensor("value_ints", /*floats=*/false);
  } else if (call.Has("value") || call.Has("sparse_value")) {
    return call.TensorConstant(call.Has("value") ? "value" : "sparse_value");
  } else {
    return call.Refuse("only numeric constants are supported");
  }
  return call.builder().Constant(value);
}

Value ConstantOfShape(Call& call) {
  const HostTensor value = call.Tensor("value", HostTensor::OfDoubles(DType::kF32, {0}));
  return BroadcastTo(Reshape(call.builder().Constant(value), {}), call.Sizes(0));
}

Value RangeOf(Call& call) {
  call.Ignore("stash_type");
  const Value start = Reshape(call[0], {});
  const Value limit = Reshape(call[1], {});
  const Value delta = Reshape(call[2], {});
  if (!call.ok()) return start;
  const ir::Graph& graph = call.builder().graph();
  const auto is_whole = [&](int i) {
    const std::optional<HostTensor> value = call.Constant(i);
    const ir::Node& node = graph[call[i].id()];
    return value ? std::trunc(value->GetDouble(0)) == value->GetDouble(0) &&
                       std::abs(value->GetDouble(0)) < 0x1p31
                 : node.op == Op::kCast && !IsFloat(graph[node.operands[0]].type.dtype);
  };
  Expr count;
  if (!IsFloat(start.dtype()) || (is_whole(0) && is_whole(1) && is_whole(2))) {
    const Expr step = call.Size(2);
    call.builder().Require(Ne(step, 0), "delta is 0");
    const Expr from = call.Size(0);
    count = -FloorDiv(from - call.Size(1), step);
  } else {
    const Shape steps = ReadValues(Cast(Unary(Op::kCeil, (limit - start) / delta), DType::kI64));
    if (!call.ok()) return start;
    count = steps[0];
    call.builder().Require(Lt(count, INT32_MAX), "the range has no usable length");
  }
  const auto is = [&](int i, double number) {
    return call.Constant(i) && call.Constant(i)->GetDouble(0) == number;
  };
  Value range = Cast(call.builder().Iota(Max(count, 0)), start.dtype());
  if (!is(2, 1)) range = range * delta;
  return is(0, 0) ? range : range + start;
}

Value ShapeOf(Call& call) {
  const Shape shape = call[0].shape();
  const int64_t rank = std::ssize(shape);
  const auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamp(call.Int("start", 0));
  const int64_t end = std::max(start, clamp(call.Int("end", rank)));
  return call.builder().DimList({shape.begin() + start, shape.begin() + end});
}

// Requires the dims that met in each broadcast within `e` to be equal.
void RequireNoBroadcast(ir::Builder& builder, const Expr& e) {
  for (const Term& term : TermsOf(e)) {
    for (const AtomPtr& atom : term.factors) {
      for (const Expr& arg : atom->args) {
        RequireNoBroadcast(builder, arg);
        if (atom->kind != Atom::Kind::kBcast) continue;
        builder.Require(Eq(atom->args[0], arg), "dims that are reshaped together must be equal");
      }
    }
  }
}

// For a shape that comes from data, in which any dim may turn out to be 0 or -1.
Value ReshapeAtRunTime(Value x, Shape shape, bool zero_copies) {
  ir::Builder& builder = x.builder();
  Shape inferred;
  Expr count = 0;
  for (int i = 0; i < std::ssize(shape); ++i) {
    builder.Require(Ge(shape[i], -1), "a dim of the new shape is below -1");
    count = count + inferred.emplace_back(builder.facts().Simplify(Max(-shape[i], 0)));
    shape[i] = shape[i] + 2 * inferred[i];
    if (zero_copies && i < x.rank()) shape[i] = shape[i] + (1 - Min(shape[i], 1)) * x.dim(i);
  }
  builder.Require(Le(count, 1), "the new shape has more than one -1");
  shape = Let(builder, shape);
  const Expr quotient = Let(builder, {FloorDiv(Product(x.shape()), Max(Product(shape), 1))})[0];
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = shape[i] + inferred[i] * (quotient - 1);
  return Reshape(x, Let(builder, shape));
}

Value ReshapeTo(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  const bool zero_copies = call.Int("allowzero", 0) == 0;
  Shape shape = call.Sizes(1);
  if (std::ranges::count(shape, -1) > 1)
    return call.Fail("the shape ", ToString(shape), " has more than one -1");
  const auto is_open = [&](const Expr& dim) {
    return !dim.is_constant() && !call.facts().Proves(Ge(dim, 0));
  };
  if (call.ok() && !ir::GraphAccess::IsStatic(builder.graph(), call[1].id()) &&
      std::ranges::any_of(shape, is_open))
    return ReshapeAtRunTime(x, shape, zero_copies);
  const auto inferred = std::ranges::find(shape, -1);
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (shape[i] == -1) continue;
    if (zero_copies && shape[i] == 0) shape[i] = x.dim(i);
    const bool copies_itself = i < x.rank() && call.facts().Proves(Eq(shape[i], x.dim(i)));
    if (inferred != shape.end() || (zero_copies && !copies_itself)) {
      builder.Require(Ge(shape[i], 1),
                      absl::StrCat("dim ", i, " of the new shape must be at least 1"));
    }
  }
  if (inferred != shape.end()) {
    *inferred = 1;
    const auto quotient = [&] {
      return call.facts().Simplify(FloorDiv(Product(x.shape()), Product(shape)));
    };
    if (!call.facts().Proves(Eq(quotient() * Product(shape), Product(x.shape())))) {
      RequireNoBroadcast(builder, quotient());
    }
    *inferred = quotient();
  }
  return Reshape(x, shape);
}

Value FlattenAt(Call& call) {
  const Shape shape = call[0].shape();
  int64_t axis = call.Int("axis", 1);
  if (axis != std::ssize(shape)) axis = call[0].Axis(axis);
  const absl::Span<const Expr> dims = shape;
  return Reshape(call[0], {Product(dims.first(axis)), Product(dims.subspan(axis))});
}

Value Squeeze(Call& call) {
  const Value x = call[0];
  Dims axes = call.IntsFrom("axes", 1).value_or(Dims());
  for (int64_t& axis : axes) axis = x.Axis(axis);
  Shape shape;
  for (int i = 0; i < x.rank(); ++i) {
    if (axes.empty() ? call.Decide(Eq(x.dim(i), 1), /*usually=*/false,
                                   "without axes, the rank depends on the shape")
                     : std::ranges::count(axes, i) > 0) {
      call.builder().Require(Eq(x.dim(i), 1),
                             absl::StrCat("dim ", i, " is squeezed, and so must be 1"));
      continue;
    }
    shape.push_back(x.dim(i));
  }
  return Reshape(x, shape);
}

Value UnsqueezeAxes(Call& call) {
  Shape shape = call[0].shape();
  Dims axes = call.IntsFrom("axes", 1).value_or(Dims());
  const int64_t rank = std::ssize(shape) + std::ssize(axes);
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  for (const int64_t axis : axes) {
    if (axis < 0 || axis > std::ssize(shape) || std::ranges::count(axes, axis) > 1) {
      return call.Fail("the axes repeat or are out of range for rank ", rank);
    }
    shape.insert(shape.begin() + axis, 1);
  }
  return Reshape(call[0], shape);
}

Value TransposeAxes(Call& call) {
  Dims reversed = AxisRange(0, call[0].rank());
  std::ranges::reverse(reversed);
  return Transpose(call[0], call.IntList("perm", reversed));
}

Value Tile(Call& call) {
  Value x = call[0];
  const Shape repeats = call.Sizes(1);
  if (std::ssize(repeats) != x.rank()) return call.Fail("there is not one count for each axis");
  for (int i = 0; i < x.rank(); ++i) {
    if (repeats[i] == 1) continue;
    Shape shape = x.shape();
    Shape split = shape;
    split.insert(split.begin() + i, 1);
    x = Reshape(x, split);
    split[i] = repeats[i];
    shape[i] = shape[i] * repeats[i];
    x = Reshape(BroadcastTo(x, split), shape);
  }
  return x;
}

Value MoveBlocks(Call& call, bool to_space) {
  const Value x = call[0];
  const int64_t b = call.Int("blocksize", 0);
  const std::string mode = call.String("mode", "DCR");
  if (x.rank() != 4 || b < 1 || (mode != "DCR" && mode != "CRD")) {
    return call.Fail("needs rank 4, a positive block size, and mode DCR or CRD");
  }
  const Shape s = x.shape();
  if (!to_space) {
    const Expr h = FloorDiv(s[2], b);
    const Expr w = FloorDiv(s[3], b);
    const Dims perm = mode == "DCR" ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4};
    return Reshape(Transpose(Reshape(x, {s[0], s[1], h, b, w, b}), perm),
                   {s[0], s[1] * b * b, h, w});
  }
  const Expr c = FloorDiv(s[1], Expr(b) * b);
  const Value blocks = mode == "DCR"
                           ? Transpose(Reshape(x, {s[0], b, b, c, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
                           : Transpose(Reshape(x, {s[0], c, b, b, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
  return Reshape(blocks, {s[0], c, s[2] * b, s[3] * b});
}

}  // namespace

Lowerings ShapeLowerings() {
  return {
      {"Concat", [](Call& c) { return Concat(c.Inputs(), c.Int("axis", 0)); }},
      {"Constant", Constant},
      {"ConstantOfShape", ConstantOfShape},
      {"DepthToSpace", [](Call& c) { return MoveBlocks(c, true); }},
      {"Expand",
       [](Call& c) {
         return BroadcastTo(c[0], c.builder().BroadcastShape(c[0].shape(), c.Sizes(1)));
       }},
      {"Flatten", FlattenAt},
      {"Identity", [](Call& c) { return c.datum(0); }},
      {"Range", RangeOf},
      {"Reshape", ReshapeTo},
      {"Shape", ShapeOf},
      {"Size", [](Call& c) { return c.builder().Dim(Product(c[0].shape())); }},
      {"SpaceToDepth", [](Call& c) { return MoveBlocks(c, false); }},
      {"Squeeze", Squeeze},
      {"Tile", Tile},
      {"Transpose", TransposeAxes},
      {"Unsqueeze", UnsqueezeAxes},
  };
}

}  // namespace weft::onnx
