// Builds graphs from C++ expressions, with NumPy's broadcasting.
//
// The first error sticks to the builder: every later operation does nothing and gives a placeholder
// value, so a caller checks `status()` once, at the end.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

class Builder;

// A node of a builder's graph. Valid while the builder is.
class Value {
 public:
  Value(Builder& builder, NodeId id) : builder_(&builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  NodeId id() const { return id_; }

  // A placeholder is a float scalar.
  DType dtype() const;
  int rank() const;
  Shape shape() const;
  // A negative axis counts from the end; one out of range is an error.
  int64_t Axis(int64_t axis) const;
  Expr dim(int64_t axis) const;

 private:
  Builder* builder_;
  NodeId id_;
};

class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // Errors, checks and nodes from here on say that they come from `origin`.
  void set_origin(std::string origin, std::string layer = "") {
    origin_ = std::move(origin);
    layer_ = std::move(layer);
  }

  const std::string& origin() const { return origin_; }

  Value Input(const std::string& name, const Type& type);
  // Folds shape arithmetic and small constants as it goes, so that callers can read their values. A
  // node that repeats an earlier one is that one, and so a size is read from the device only once.
  Value Add(Node node);
  Value Constant(HostTensor value) { return Add(ConstantNode(std::move(value))); }
  // For an integer dtype, `value` must be one of its values.
  Value Scalar(DType dtype, double value);
  // An int64 scalar, and an int64 vector.
  Value Dim(const Expr& value);
  Value DimList(const Shape& values);
  Value Iota(const Expr& length);
  Value Full(const Shape& shape, DType dtype, double value);

  void Require(const Condition& condition, absl::string_view problem);
  // Returns a placeholder, for `return builder.Fail(...)`.
  Value Fail(const absl::Status& status);

  // The dim that `a` and `b` broadcast to. Where each is 1 only if the other is, they are required
  // to be equal.
  Expr BroadcastDim(const Expr& a, const Expr& b);
  Shape BroadcastShape(const Shape& a, const Shape& b);

  const absl::Status& status() const { return status_; }
  bool ok() const { return status_.ok(); }
  const Facts& facts() const { return graph_.facts(); }
  const Graph& graph() const { return graph_; }
  Graph& graph() { return graph_; }

 private:
  friend class Body;

  std::string Located(absl::string_view problem) const;

  Graph graph_;
  std::string origin_;
  std::string layer_;
  absl::Status status_;
  Builder* outer_ = nullptr;
  std::map<NodeId, NodeId> used_;
  std::vector<NodeId> captures_;
  std::map<NodeId, Shape> read_;
  std::map<std::tuple<Op, std::vector<NodeId>, Attrs, DType, Shape, std::string>, NodeId> made_;
};

// The geometry of a window that slides over the spatial axes.
struct Slide {
  Dims strides;
  Dims dilations;
  Shape low;
  Shape high;
};

// Broadcasts the operands to one shape.
Value Elementwise(Op op, const std::vector<Value>& operands);
Value Cast(Value x, DType dtype);

// A number takes the dtype of the other operand.
#define WEFT_BINARY(function, op)                                                 \
  inline Value function(Value a, Value b) { return Elementwise(Op::op, {a, b}); } \
  inline Value function(Value a, double b) {                                      \
    return function(a, a.builder().Scalar(a.dtype(), b));                         \
  }                                                                               \
  inline Value function(double a, Value b) { return function(b.builder().Scalar(b.dtype(), a), b); }
WEFT_BINARY(operator+, kAdd)
WEFT_BINARY(operator-, kSub)
WEFT_BINARY(operator*, kMul)
WEFT_BINARY(operator/, kDiv)
WEFT_BINARY(operator%, kRem)
WEFT_BINARY(operator&, kAnd)
WEFT_BINARY(operator|, kOr)
WEFT_BINARY(operator^, kXor)
WEFT_BINARY(Maximum, kMax)
WEFT_BINARY(Minimum, kMin)
WEFT_BINARY(Equal, kEq)
WEFT_BINARY(Less, kLt)
WEFT_BINARY(LessEqual, kLe)
#undef WEFT_BINARY

inline Value Unary(Op op, Value x) { return Elementwise(op, {x}); }
inline Value Not(Value x) { return Unary(Op::kNot, x); }
inline Value operator-(Value x) { return Unary(Op::kNeg, x); }
inline Value Select(Value condition, Value a, Value b) {
  return Elementwise(Op::kSelect, {condition, a, b});
}

Value Reshape(Value x, const Shape& shape);
// Adds an axis of size 1, which is `axis` of the result.
Value Unsqueeze(Value x, int64_t axis);
// Replaces `count` axes, from `axis` on, with `dims`.
Value ReshapeAxes(Value x, int64_t axis, int64_t count, const Shape& dims);
Value Flatten(Value x);
// Element `position` along `axis`, without that axis.
Value Pick(Value x, int64_t axis, const Expr& position);
// With zeros.
Value PadAxis(Value x, int64_t axis, const Expr& low, const Expr& high);
// Views a vector as a tensor of `rank` that extends along `axis`.
Value AlongAxis(Value vector, int64_t axis, int rank);
Value Transpose(Value x, const Dims& perm);
Value SwapAxes(Value x, int64_t a, int64_t b);
Value MoveAxis(Value x, int64_t from, int64_t to);
// Adds leading axes as needed.
Value BroadcastTo(Value x, const Shape& shape);
Value SliceAxis(Value x, int64_t axis, const Expr& start, const Expr& size, int64_t step = 1);
Value Reverse(Value x, int64_t axis);
Value Pad(Value x, Value scalar, const Shape& low, const Shape& high);
Value Concat(const std::vector<Value>& parts, int64_t axis);

// The primitive, with `indices` broadcast to `shape`.
Value Gather(Value data, const Dims& axes, const std::vector<Value>& indices, const Shape& shape);
// The same for kScatter; `updates` gives the shape.
Value Scatter(Value data, const Dims& axes, const std::vector<Value>& indices, Value updates,
              int64_t combine = 0);
// Along `axis`, the positions of the first `count` elements in order.
Value Sort(Value x, int64_t axis, const Expr& count, bool descending);
// Element i of the result along `axis` is element indices[i] of `data`, other axes being the same.
Value TakeAlong(Value data, Value indices, int64_t axis);
Value Accumulate(Op op, Value x, int64_t axis);
// NumPy's take: the axes of `indices` replace `axis`.
Value Take(Value data, Value indices, int64_t axis);

// The attributes of kDequantise.
struct Quantisation {
  int64_t bits = 8;
  Expr length;
  int64_t axis = 0;
  int64_t block = 1;
};
// A scale or a zero of one element may have any rank.
Value Dequantise(Value data, Value scales, Value zeros, const Quantisation& form);

// `axes` may be negative and in any order. They remain, with size 1.
Value Reduce(Op op, Value x, const Dims& axes);
Value Pool(Op op, Value x, const Dims& window, const Slide& slide);
// NumPy's matmul.
Value MatMul(Value a, Value b);
Value Conv(Value x, Value weights, const Slide& slide, int64_t groups);

}  // namespace weft::ir
