// What a traced function can do with tensors. Shapes follow NumPy's rules, and a negative axis
// counts from the end. Outside a traced function each runs at once, on the interpreter.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "weft/tracer/tensor.h"

namespace weft {

// A tensor, or a number that takes the dtype of the tensor beside it. If that is an integer type
// which cannot hold the number, the call fails.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor): an operator has no other way to learn its site.
  Operand(Tensor tensor, Site site = Site::current()) : value(std::move(tensor)), site(site) {}
  Operand(SymInt number, Site site = Site::current()) : value(std::move(number)), site(site) {}
  template <std::integral T>
  Operand(T number, Site site = Site::current()) : value(SymInt(number)), site(site) {
    if constexpr (std::is_unsigned_v<T> && sizeof(T) == 8) {
      if (number > INT64_MAX)
        value =
            Tensor(HostTensor::OfInts(DType::kU64, {static_cast<int64_t>(number)}).Reshaped({}));
    }
  }
  template <std::floating_point T>
  Operand(T number, Site site = Site::current()) : value(double{number}), site(site) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<SymInt, double, Tensor> value;
  Site site;
};

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator%(const Operand& a, const Operand& b);
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor Equal(const Operand& a, const Operand& b);
Tensor Pow(const Operand& a, const Operand& b);
Tensor Maximum(const Operand& a, const Operand& b);
Tensor Minimum(const Operand& a, const Operand& b);
Tensor Where(const Operand& condition, const Operand& a, const Operand& b);

Tensor operator-(const Operand& x);
Tensor Not(const Operand& x);
Tensor Abs(const Operand& x);
Tensor Exp(const Operand& x);
Tensor Log(const Operand& x);
Tensor Sqrt(const Operand& x);
Tensor Sin(const Operand& x);
Tensor Cos(const Operand& x);
Tensor Tanh(const Operand& x);
Tensor Erf(const Operand& x);
Tensor Floor(const Operand& x);
Tensor Ceil(const Operand& x);
Tensor Round(const Operand& x);  // Ties to even.
Tensor Relu(const Operand& x);
Tensor Sigmoid(const Operand& x);
Tensor Gelu(const Operand& x);
Tensor Cast(const Operand& x, DType dtype);

// 0, 1, ..., as int64.
Tensor Arange(const SymInt& length, Site site = Site::current());
Tensor Full(const SymShape& shape, const Operand& value, DType dtype = DType::kF32);

// One dim may be -1.
Tensor Reshape(const Operand& x, const SymShape& shape);
Tensor Transpose(const Operand& x, int64_t a, int64_t b);
// Axis i of the result is axis order[i] of `x`.
Tensor Permute(const Operand& x, const Dims& order);
Tensor BroadcastTo(const Operand& x, const SymShape& shape);
// Python's x[begin:end:step] along `axis`, for a positive step.
Tensor Slice(const Operand& x, int64_t axis, const SymInt& begin, const SymInt& end,
             int64_t step = 1);
Tensor Flip(const Operand& x, int64_t axis);
Tensor Pad(const Operand& x, int64_t axis, const SymInt& low, const SymInt& high,
           const Operand& value = 0);
Tensor Concat(const std::vector<Tensor>& parts, int64_t axis, Site site = Site::current());
// The axes of `indices` replace `axis`.
Tensor Take(const Operand& x, const Operand& indices, int64_t axis = 0);
// NumPy's take_along_axis. `indices` has the rank of `x`, and is broadcast to its other dims. Here
// and in Scatter a negative index counts from the end, and one out of range fails the call.
Tensor TakeAlong(const Operand& x, const Operand& indices, int64_t axis);

// How an update meets the element in its place. Under kReplace, which of several updates to one
// place remains is not defined.
enum class ScatterMode : uint8_t { kReplace, kAdd, kMultiply, kMax, kMin };

// `x`, with each of `updates` put where TakeAlong would find it. They are broadcast to the shape
// that TakeAlong would give.
Tensor Scatter(const Operand& x, const Operand& indices, const Operand& updates, int64_t axis,
               ScatterMode mode = ScatterMode::kReplace);

// These give the elements in order, and their int64 positions along `axis`. Equal elements keep
// their order, and NaN is the greatest.
std::pair<Tensor, Tensor> Sort(const Operand& x, int64_t axis = -1, bool descending = false);
std::pair<Tensor, Tensor> TopK(const Operand& x, const SymInt& k, int64_t axis = -1,
                               bool largest = true);

// The reduced axes go, unless `keep` is set.
Tensor ReduceSum(const Operand& x, const Dims& axes, bool keep = false);
Tensor ReduceMean(const Operand& x, const Dims& axes, bool keep = false);
Tensor ReduceMax(const Operand& x, const Dims& axes, bool keep = false);
Tensor ReduceMin(const Operand& x, const Dims& axes, bool keep = false);
Tensor ArgMax(const Operand& x, int64_t axis, bool keep = false);
Tensor CumSum(const Operand& x, int64_t axis);
Tensor Softmax(const Operand& x, int64_t axis);
Tensor LogSoftmax(const Operand& x, int64_t axis);
// Over the last axis, with no scale or bias.
Tensor LayerNorm(const Operand& x, double epsilon = 1e-5);
Tensor RmsNorm(const Operand& x, double epsilon = 1e-6);

Tensor MatMul(const Operand& a, const Operand& b);

// These hold for every spatial axis of [batch, channels, spatial...].
struct Window {
  SymInt stride = 1;
  SymInt padding = 0;
  SymInt dilation = 1;
};

// `weights` is [out, channels / groups, window...].
Tensor Conv(const Operand& x, const Operand& weights, const Window& window = {},
            int64_t groups = 1);
Tensor MaxPool(const Operand& x, int64_t size, const Window& window = {});
// Padding counts as zeros.
Tensor AveragePool(const Operand& x, int64_t size, const Window& window = {});

// A whole graph, such as an imported model. Called within a traced function, its nodes become part
// of the trace. One with control flow, or with sizes that depend on data, is a graph break.
class Module {
 public:
  explicit Module(std::shared_ptr<const ir::Graph> graph) : graph_(std::move(graph)) {}

  // Inputs and outputs are in the graph's order.
  std::vector<Tensor> operator()(const std::vector<Tensor>& inputs,
                                 Site site = Site::current()) const;

 private:
  std::shared_ptr<const ir::Graph> graph_;
};

}  // namespace weft
