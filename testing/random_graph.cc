#include "weft/testing/random_graph.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "weft/ir/builder.h"
#include "weft/ir/composites.h"
#include "weft/support/status.h"
#include "weft/tensor/random.h"

namespace weft {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  absl::StatusOr<ir::Graph> Run(int length) && {
    const Shape shape = {Expr::Symbol("n"), OneOf({1, 3, 8, 12, 16}), Expr::Symbol("h"),
                         Expr::Symbol("w")};
    values_ = {builder_.Input("y", {DType::kF32, shape}),
               builder_.Input("x", {DType::kF32, shape})};
    for (const Expr& dim : shape) builder_.Require(Ge(dim, 1), "a dim is 0");
    while (std::ssize(values_) < length + 2 && builder_.ok()) {
      const Value y = Step(Below(5) == 0 ? values_[Below(std::ssize(values_))] : values_.back());
      if (IsSmall(y)) values_.push_back(y);
    }
    // Adding 1 keeps the tolerance, which is relative, from vanishing where a result cancels.
    builder_.graph().AddOutput("last", (Unary(Op::kAbs, values_.back()) + 1.0).id());
    builder_.graph().AddOutput("other",
                               (Unary(Op::kAbs, values_[Below(std::ssize(values_))]) + 1.0).id());
    WEFT_RETURN_IF_ERROR(builder_.status());
    return std::move(builder_.graph());
  }

 private:
  int64_t Below(int64_t n) { return static_cast<int64_t>(random_() % n); }
  int64_t OneOf(const Dims& choices) { return choices[Below(std::ssize(choices))]; }
  Value Weights(const Dims& dims, double scale) {
    return builder_.Constant(*RandomTensor(DType::kF32, dims, random_(), -scale, scale));
  }

  static bool IsSmall(Value x) {
    const Expr count = Product(x.shape());
    return count.size() < 100 &&
           Evaluate(count, {{"n", 2}, {"h", 13}, {"w", 19}}).value_or(kInt64Max) < 40000;
  }

  // An earlier value of the same shape.
  Value Like(Value x) {
    std::vector<Value> alike = {x};
    std::ranges::copy_if(values_, std::back_inserter(alike),
                         [&](Value v) { return v.shape() == x.shape(); });
    return alike[Below(std::ssize(alike))];
  }

  Value Step(Value x) {
    const int64_t axis = Below(x.rank());
    const int64_t second = Below(x.rank());
    const Dims axes = axis == second || Below(2) == 0 ? Dims{axis} : Dims{axis, second};
    switch (Below(20)) {
      case 0:
        return Unary(Below(2) == 0 ? Op::kTanh : Op::kErf, x);
      case 1:
        return Select(Less(x, 0.0), x * 0.25, x);
      case 2:
      case 3:
        return x + Like(x);
      case 4:
        return Maximum(x, Reduce(Op::kReduceMin, Like(x), axes) * -0.5);
      case 5:
        return Below(2) == 0 ? Mean(x, axes) : Reduce(Op::kReduceMax, x, axes);
      case 6:
        return Softmax(x, axes);
      case 7:
        return Standardize(x, axes, 0.5);
      case 8:
        return SwapAxes(x, axis, second);
      case 9:
      case 10:
        return Regroup(x, axis);
      case 11:
        return Below(2) == 0 ? Reverse(x, axis) : SliceAxis(x, axis, 0, CeilDiv(x.dim(axis), 2), 2);
      case 12:
        return ir::Concat({x, Like(x) * 0.5}, axis);
      case 13:
        return PadAxis(x, axis);
      case 14:
        return Take(x, builder_.Iota(x.dim(axis)) * 7.0 / 9.0 - builder_.Dim(x.dim(axis)), axis);
      case 15:
        return Sigmoid(
            builder_.Add({.op = Op::kCumSum, .operands = {x.id()}, .attrs = {{"axis", {axis}}}}));
      case 16:
      case 17:
        return Multiply(x);
      default:
        return Slide(x);
    }
  }

  Value Regroup(Value x, int64_t axis) {
    Shape shape = x.shape();
    if (x.rank() < 5 && Mod(shape[axis], 2) == 0) {
      const int64_t part = Mod(shape[axis], 4) == 0 ? 4 : 2;
      shape[axis] = FloorDiv(shape[axis], part);
      shape.insert(shape.begin() + axis + Below(2), part);
    } else if (x.rank() > 2 && axis > 0) {
      shape[axis - 1] = shape[axis - 1] * shape[axis];
      shape.erase(shape.begin() + axis);
    }
    return Reshape(x, shape);
  }

  Value PadAxis(Value x, int64_t axis) {
    Shape low(x.rank(), 0);
    Shape high(x.rank(), 0);
    low[axis] = OneOf({0, 1, 8});
    high[axis] = OneOf({0, 3, 8});
    return Pad(x, builder_.Scalar(DType::kF32, 0.5), low, high);
  }

  Value Multiply(Value x) {
    const std::optional<int64_t> depth = x.dim(-1).AsConstant();
    if (depth && Below(3) > 0) return MatMul(x, Weights({*depth, OneOf({1, 5, 16, 24, 35})}, 0.3));
    const Value other = SwapAxes(Like(x), -1, -2);
    return Unary(Op::kTanh, (Below(2) == 0 ? MatMul(x, other) : MatMul(other, x)) * 0.1);
  }

  Value Slide(Value x) {
    const int64_t channels = x.dim(1).AsConstant().value_or(0);
    if (x.rank() < 3 || channels == 0 || channels > 64) return -x;
    ir::Slide slide;
    Dims window;
    for (int i = 2; i < x.rank(); ++i) {
      window.push_back(1 + Below(3));
      slide.strides.push_back(1 + Below(2));
      slide.dilations.push_back(window.back() == 3 ? 1 + Below(2) : 1);
      // The middle or the first tap is always inside, so that no maximum is of nothing.
      slide.low.emplace_back(window.back() == 3 ? slide.dilations.back() : 0);
      slide.high.emplace_back(window.back() == 3 ? slide.dilations.back() : window.back() - 1);
    }
    const int64_t kind = Below(6);
    if (kind == 0) return Pool(Below(2) == 0 ? Op::kWindowMax : Op::kWindowSum, x, window, slide);
    const int64_t groups = std::gcd(channels, OneOf({1, 1, 2, channels}));
    const int64_t filters = groups == channels && groups > 1 ? 1 + Below(2) : OneOf({1, 6, 16, 20});
    Dims dims = kind == 1 ? Dims{channels, filters} : Dims{groups * filters, channels / groups};
    dims.insert(dims.end(), window.begin(), window.end());
    return (kind == 1 ? ir::ConvTranspose : ir::Conv)(x, Weights(dims, 0.2), slide, groups);
  }

  std::mt19937 random_;
  ir::Builder builder_;
  std::vector<Value> values_;
};

}  // namespace

absl::StatusOr<ir::Graph> RandomGraph(uint32_t seed, int length) {
  return Generator(seed).Run(length);
}

}  // namespace weft
