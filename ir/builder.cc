#include "weft/ir/builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

// Each operand is an argument of the kernel that reads it, and kernels take few.
constexpr int kMaxConcatParts = 16;

bool OneOnlyIf(Facts facts, const Expr& a, const Expr& b) {
  facts.Assume(Eq(a, 1));
  return facts.Proves(Eq(b, 1));
}

Value AddOp(Op op, const std::vector<Value>& operands, Attrs attrs) {
  Node node = {.op = op, .attrs = std::move(attrs)};
  for (const Value operand : operands) node.operands.push_back(operand.id());
  return operands[0].builder().Add(std::move(node));
}

Attrs SlideAttrs(const Slide& slide, const std::string& key, Shape value) {
  return {{"strides", ToShape(slide.strides)},
          {"dilations", ToShape(slide.dilations)},
          {"low", slide.low},
          {"high", slide.high},
          {key, std::move(value)}};
}

}  // namespace

DType Value::dtype() const { return id_ < 0 ? DType::kF32 : builder_->graph()[id_].type.dtype; }
int Value::rank() const { return id_ < 0 ? 0 : builder_->graph()[id_].type.rank(); }

Shape Value::shape() const {
  if (id_ < 0) return {};
  Shape shape = builder_->graph()[id_].type.shape;
  for (Expr& dim : shape) dim = builder_->facts().Simplify(dim);
  return shape;
}

int64_t Value::Axis(int64_t axis) const {
  if (axis >= -rank() && axis < rank()) return axis < 0 ? axis + rank() : axis;
  builder_->Fail(Invalid("axis ", axis, " is out of range for shape ", weft::ToString(shape())));
  return 0;
}

Expr Value::dim(int64_t axis) const {
  axis = Axis(axis);
  return rank() == 0 ? 1 : builder_->facts().Simplify(builder_->graph()[id_].type.shape[axis]);
}

Value Builder::Input(const std::string& name, const Type& type) {
  const absl::StatusOr<NodeId> id = graph_.AddInput(name, type);
  return id.ok() ? Value(*this, *id) : Fail(id.status());
}

Value Builder::Add(Node node) {
  if (!ok()) return {*this, -1};
  NodeId* made = nullptr;
  if (KindOf(node.op) != OpKind::kControl) {
    // A large constant is known by where its bytes are.
    const absl::string_view bytes = node.value.bytes();
    std::string value = node.value.size() <= kMaxShapeElements
                            ? std::string(bytes)
                            : absl::StrCat(reinterpret_cast<uintptr_t>(bytes.data()));
    made = &made_
                .try_emplace({node.op, node.operands, node.attrs, node.type.dtype, node.type.shape,
                              std::move(value)},
                             -1)
                .first->second;
    if (*made >= 0) return {*this, *made};
  }
  node.origin = origin_;
  node.layer = layer_;
  absl::StatusOr<NodeId> id = graph_.Add(std::move(node));
  if (!id.ok()) return Fail(id.status());
  std::optional<Node> folded = FoldShape(graph_, *id);
  if (!folded) folded = FoldConstant(graph_, *id, kMaxShapeElements);
  const Value value = folded ? Add(*std::move(folded)) : Value(*this, *id);
  if (made != nullptr) *made = value.id();
  return value;
}

Value Builder::Scalar(DType dtype, double value) {
  HostTensor scalar = HostTensor::OfDoubles(dtype, {value}).Reshaped({});
  if (IsInteger(dtype) && scalar.GetDouble(0) != value)
    return Fail(Invalid(value, " is not a value of ", Name(dtype)));
  return Constant(std::move(scalar));
}

Value Builder::Dim(const Expr& value) {
  return Add({.op = Op::kDims, .attrs = {{"values", {value}}}, .type = {DType::kI64, {}}});
}

Value Builder::DimList(const Shape& values) {
  return Add({.op = Op::kDims,
              .attrs = {{"values", values}},
              .type = {DType::kI64, {std::ssize(values)}}});
}

Value Builder::Iota(const Expr& length) {
  return Add({.op = Op::kIota, .type = {DType::kI64, {length}}});
}

Value Builder::Full(const Shape& shape, DType dtype, double value) {
  return BroadcastTo(Scalar(dtype, value), shape);
}

std::string Builder::Located(absl::string_view problem) const {
  if (origin_.empty() || absl::StartsWith(problem, origin_)) return std::string(problem);
  return absl::StrCat(origin_, ": ", problem);
}

void Builder::Require(const Condition& condition, absl::string_view problem) {
  if (ok()) status_ = graph_.Require(condition, [&] { return Located(problem); });
}

Value Builder::Fail(const absl::Status& status) {
  if (ok()) status_ = absl::Status(status.code(), Located(status.message()));
  return {*this, -1};
}

Expr Builder::BroadcastDim(const Expr& a, const Expr& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  const bool a_fixed = facts().Proves(Ne(a, 1));
  const bool b_fixed = facts().Proves(Ne(b, 1));
  if (a_fixed != b_fixed) return a_fixed ? a : b;
  if (a_fixed || (OneOnlyIf(facts(), a, b) && OneOnlyIf(facts(), b, a))) {
    Require(Eq(a, b), absl::StrCat("cannot broadcast a dim of ", weft::ToString(a), " with one of ",
                                   weft::ToString(b)));
    return facts().Simplify(a);
  }
  return facts().Simplify(Bcast(a, b));
}

Shape Builder::BroadcastShape(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
    shape[shape.size() - i] = BroadcastDim(a[a.size() - i], b[b.size() - i]);
  }
  return shape;
}

Value Elementwise(Op op, const std::vector<Value>& operands) {
  Shape shape;
  for (const Value x : operands) shape = x.builder().BroadcastShape(shape, x.shape());
  std::vector<Value> broadcast = operands;
  for (Value& x : broadcast) x = BroadcastTo(x, shape);
  return AddOp(op, broadcast, {});
}

Value Cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return x.builder().Add({.op = Op::kCast, .operands = {x.id()}, .type = {dtype, {}}});
}

Value Reshape(Value x, const Shape& shape) {
  return x.shape() == shape ? x : AddOp(Op::kReshape, {x}, {{"shape", shape}});
}

Value ReshapeAxes(Value x, int64_t axis, int64_t count, const Shape& dims) {
  if (axis < 0 || count < 0 || axis + count > x.rank())
    return x.builder().Fail(Invalid("shape ", weft::ToString(x.shape()), " has too few axes"));
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + count), dims.begin(),
               dims.end());
  return Reshape(x, shape);
}

Value Unsqueeze(Value x, int64_t axis) {
  return ReshapeAxes(x, axis < 0 ? axis + x.rank() + 1 : axis, 0, {1});
}

Value Flatten(Value x) { return Reshape(x, {Product(x.shape())}); }

Value Pick(Value x, int64_t axis, const Expr& position) {
  return ReshapeAxes(SliceAxis(x, axis, position, 1), x.Axis(axis), 1, {});
}

Value PadAxis(Value x, int64_t axis, const Expr& low, const Expr& high) {
  axis = x.Axis(axis);
  if (!x.builder().ok() || (low == 0 && high == 0)) return x;
  Shape lows(x.rank(), 0);
  Shape highs(x.rank(), 0);
  lows[axis] = low;
  highs[axis] = high;
  return Pad(x, x.builder().Scalar(x.dtype(), 0), lows, highs);
}

Value MoveAxis(Value x, int64_t from, int64_t to) {
  from = x.Axis(from);
  to = x.Axis(to);
  if (from == to || !x.builder().ok()) return x;
  Dims perm(x.rank());
  std::iota(perm.begin(), perm.end(), 0);
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return Transpose(x, perm);
}

Value AlongAxis(Value vector, int64_t axis, int rank) {
  if (vector.rank() != 1 || axis >= rank) {
    return vector.builder().Fail(Invalid("expected a vector for axis ", axis,
                                         " of a tensor of rank ", rank, ", not ",
                                         weft::ToString(vector.shape())));
  }
  Shape shape(rank, 1);
  shape[axis] = vector.dim(0);
  return Reshape(vector, shape);
}

Value Transpose(Value x, const Dims& perm) {
  return AddOp(Op::kTranspose, {x}, {{"perm", ToShape(perm)}});
}

Value SwapAxes(Value x, int64_t a, int64_t b) {
  a = x.Axis(a);
  b = x.Axis(b);
  if (a == b) return x;
  Dims perm(x.rank());
  std::iota(perm.begin(), perm.end(), 0);
  std::swap(perm[a], perm[b]);
  return Transpose(x, perm);
}

Value BroadcastTo(Value x, const Shape& shape) {
  Shape from = x.shape();
  if (from.size() < shape.size()) {
    from.insert(from.begin(), shape.size() - from.size(), 1);
    x = Reshape(x, from);
  }
  return from == shape ? x : AddOp(Op::kBroadcast, {x}, {{"shape", shape}});
}

Value SliceAxis(Value x, int64_t axis, const Expr& start, const Expr& size, int64_t step) {
  axis = x.Axis(axis);
  if (!x.builder().ok()) return x;
  Attrs attrs = {
      {"starts", Shape(x.rank(), 0)}, {"steps", Shape(x.rank(), 1)}, {"shape", x.shape()}};
  attrs["starts"][axis] = start;
  attrs["steps"][axis] = step;
  attrs["shape"][axis] = size;
  return AddOp(Op::kSlice, {x}, std::move(attrs));
}

Value Reverse(Value x, int64_t axis) {
  return SliceAxis(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Value Pad(Value x, Value scalar, const Shape& low, const Shape& high) {
  return AddOp(Op::kPad, {x, scalar}, {{"low", low}, {"high", high}});
}

Value Concat(const std::vector<Value>& parts, int64_t axis) {
  if (parts.size() <= kMaxConcatParts) {
    return AddOp(Op::kConcat, parts, {{"axis", {parts[0].Axis(axis)}}});
  }
  std::vector<Value> groups;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = first + std::min<ptrdiff_t>(kMaxConcatParts, parts.end() - first);
    groups.push_back(Concat({first, last}, axis));
    first = last;
  }
  return Concat(groups, axis);
}

Value Gather(Value data, const Dims& axes, const std::vector<Value>& indices, const Shape& shape) {
  std::vector<Value> operands = {data};
  for (const Value index : indices) operands.push_back(BroadcastTo(index, shape));
  return AddOp(Op::kGather, operands, {{"axes", ToShape(axes)}});
}

Value Scatter(Value data, const Dims& axes, const std::vector<Value>& indices, Value updates,
              int64_t combine) {
  std::vector<Value> operands = {data, updates};
  for (const Value index : indices) operands.push_back(BroadcastTo(index, updates.shape()));
  return AddOp(Op::kScatter, operands, {{"axes", ToShape(axes)}, {"combine", {combine}}});
}

Value Sort(Value x, int64_t axis, const Expr& count, bool descending) {
  return SwapAxes(AddOp(Op::kSort, {SwapAxes(x, axis, -1)},
                        {{"count", {count}}, {"descending", {descending ? 1 : 0}}}),
                  axis, -1);
}

Value TakeAlong(Value data, Value indices, int64_t axis) {
  axis = data.Axis(axis);
  if (!data.builder().ok() || data.rank() != indices.rank())
    return data.builder().Fail(Invalid("the ranks differ"));
  Dims axes(data.rank());
  std::iota(axes.begin(), axes.end(), 0);
  axes[axis] = -1;
  return Gather(data, axes, {indices}, indices.shape());
}

Value Accumulate(Op op, Value x, int64_t axis) {
  return AddOp(op, {x}, {{"axis", {x.Axis(axis)}}});
}

Value Take(Value data, Value indices, int64_t axis) {
  axis = data.Axis(axis);
  Dims axes;
  Shape shape;
  Shape index_shape;
  for (int i = 0; i < data.rank(); ++i) {
    axes.push_back(i == axis ? -1 : std::ssize(shape));
    for (const Expr& dim : i == axis ? indices.shape() : Shape{data.dim(i)}) {
      shape.push_back(dim);
      index_shape.push_back(i == axis ? dim : 1);
    }
  }
  return Gather(data, axes, {Reshape(indices, index_shape)}, shape);
}

Value Dequantise(Value data, Value scales, Value zeros, const Quantisation& form) {
  for (Value* x : {&scales, &zeros}) {
    if (Product(x->shape()) == 1) *x = Reshape(*x, Shape(data.rank(), 1));
  }
  return AddOp(Op::kDequantise, {data, scales, zeros},
               {{"bits", {form.bits}},
                {"length", {form.length}},
                {"axis", {data.Axis(form.axis)}},
                {"block", {form.block}}});
}

Value Reduce(Op op, Value x, const Dims& axes) {
  Dims sorted = axes;
  for (int64_t& axis : sorted) axis = x.Axis(axis);
  std::ranges::sort(sorted);
  return AddOp(op, {x}, {{"axes", ToShape(sorted)}});
}

Value Pool(Op op, Value x, const Dims& window, const Slide& slide) {
  return AddOp(op, {x}, SlideAttrs(slide, "window", ToShape(window)));
}

Value Conv(Value x, Value weights, const Slide& slide, int64_t groups) {
  return AddOp(Op::kConv, {x, weights}, SlideAttrs(slide, "groups", {groups}));
}

Value MatMul(Value a, Value b) {
  Builder& builder = a.builder();
  if (a.rank() == 0 || b.rank() == 0)
    return builder.Fail(Invalid("cannot multiply a scalar as a matrix"));
  if (a.rank() == 1 || b.rank() == 1) {
    const Value product =
        a.rank() == 1 ? MatMul(Reshape(a, {1, a.dim(0)}), b) : MatMul(a, Reshape(b, {b.dim(0), 1}));
    if (!builder.ok()) return product;
    Shape shape = product.shape();
    shape.erase(shape.end() - (a.rank() == 1 && b.rank() > 1 ? 2 : 1));
    return Reshape(product, shape);
  }
  if (b.rank() > 2) {
    const Shape left = a.shape();
    const Shape right = b.shape();
    const Shape batch =
        builder.BroadcastShape({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
    for (Value* x : {&a, &b}) {
      Shape shape = batch;
      shape.insert(shape.end(), {x->dim(-2), x->dim(-1)});
      *x = BroadcastTo(*x, shape);
    }
  }
  return AddOp(Op::kMatMul, {a, b}, {});
}

}  // namespace weft::ir
