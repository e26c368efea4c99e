#include "weft/harness/built_in_models.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/functional/function_ref.h"
#include "weft/ir/composites.h"
#include "weft/tensor/random.h"

namespace weft {

namespace {

using ir::Op;
using ir::Value;

Expr N() { return Expr::Symbol("n"); }

ir::Graph Define(const ir::Shape& input, absl::FunctionRef<Value(Value x)> body) {
  ir::Builder builder;
  const Value y = body(builder.Input("x", {DType::kF32, input}));
  builder.graph().AddOutput("y", y.id());
  return std::move(builder.graph());
}

// For sums of `terms` products, which then stay near 1.
Value Weights(Value x, const Dims& dims, int64_t terms) {
  const double range = 2 / std::sqrt(terms);
  return x.builder().Constant(RandomTensor(DType::kF32, dims, x.id(), -range, range).value());
}

Value Dense(Value x, int64_t columns) {
  const int64_t depth = x.dim(-1).constant();
  return MatMul(x, Weights(x, {depth, columns}, depth));
}

Value Convolve(Value x, int64_t filters, int64_t size, int64_t stride = 1, int64_t groups = 1) {
  const int64_t channels = x.dim(1).constant() / groups;
  const ir::Shape padding(2, size / 2);
  return Conv(x, Weights(x, {filters, channels, size, size}, channels * size * size),
              {{stride, stride}, {1, 1}, padding, padding}, groups);
}

Value Attend(Value queries, Value x, bool causal) {
  Value scores = MatMul(queries, SwapAxes(x, -1, -2)) * 0.125;
  if (causal) {
    const Value positions = x.builder().Iota(N());
    scores = Select(LessEqual(positions, Unsqueeze(positions, 1)), scores,
                    x.builder().Scalar(DType::kF32, -INFINITY));
  }
  return MatMul(ir::Softmax(scores, {-1}), x);
}

Value MobileBlocks(Value x) {
  x = Pool(Op::kWindowMax, Maximum(Convolve(x, 18, 5, 2), 0), {3, 3},
           {{1, 1}, {1, 1}, {1, 1}, {1, 1}});
  return x + Convolve(Gelu(Convolve(Convolve(x, 64, 1), 64, 3, 1, 64), false), 18, 1);
}

Value QuantisedProduct(Value x) {
  const Value bytes =
      x.builder().Constant(RandomTensor(DType::kI8, {128, 100}, 1, -128, 127).value());
  return MatMul(x, Cast(bytes, DType::kF32) * 0.001);
}

// The row's three largest elements are negated, and then all are summed up.
Value ByData(Value x) {
  const Value largest = Sort(x, 1, 3, /*descending=*/true);
  return Accumulate(Op::kCumSum, Scatter(x, {0, -1}, {largest}, -TakeAlong(x, largest, 1)), 1);
}

// Of a signal of [n, 1].
Value Spectrum(Value x) {
  return x.builder().Add(
      {.op = Op::kFourier,
       .operands = {x.id()},
       .attrs = {{"length", {x.dim(0)}}, {"bins", {x.dim(0)}}, {"inverse", {0}}}});
}

// Of boxes of [1, n, 4], whose first coordinates are their scores too.
Value BestBoxes(Value x) {
  const Value scores = SwapAxes(SliceAxis(x, 2, 0, 1), 1, 2);
  return x.builder().Add(
      {.op = Op::kSuppress,
       .operands = {x.id(), scores.id(), x.builder().Scalar(x.dtype(), 0.37).id()},
       .attrs = {{"count", {5}}}});
}

}  // namespace

std::vector<BuiltInModel> BuiltInModels(int64_t largest_weight) {
  const int64_t columns = std::min<int64_t>(4096, largest_weight / (int64_t{4} * 4096));
  return {
      {"product",
       Define({N(), 1024}, [](Value x) { return Dense(x, 1024); }),
       {5},
       1024,
       int64_t{2} * 1024 * 1024 * 1024},
      {"convolution",
       Define({1, 128, N(), N()}, [](Value x) { return Convolve(x, 128, 3, 2); }),
       {7},
       160,
       int64_t{2} * 80 * 80 * 128 * 128 * 9},
      {"attention",
       Define({8, N(), 64}, [](Value x) { return Attend(x, x, false); }),
       {1, 37},
       1024,
       int64_t{4} * 8 * 1024 * 1024 * 64},
      {"matrix-vector product",
       Define({N(), 4096}, [&](Value x) { return Dense(x, columns); }),
       {1},
       1,
       columns * 2 * 4096,
       columns * 4 * 4096},
      {"long product", Define({N(), 16}, [](Value x) { return Dense(x, 130); }), {1, 9001}},
      {"quantised product", Define({N(), 128}, QuantisedProduct), {1, 70}},
      {"Winograd convolution",
       Define({1, 48, N(), 12}, [](Value x) { return Convolve(x, 48, 3); }),
       {1, 13}},
      {"depthwise and pooling", Define({2, 3, N(), 21}, MobileBlocks), {1, 30}},
      {"causal attention",
       Define({2, N(), 40}, [](Value x) { return Attend(x, x, true); }),
       {2, 131}},
      {"decoding",
       Define({3, N(), 128}, [](Value x) { return Attend(SliceAxis(x, 1, 0, 1), x, false); }),
       {1, 300}},
      {"norm and softmax",
       Define({5, N()}, [](Value x) { return Softmax(Standardize(x, {1}, 1e-5), {1}); }),
       {3, 1027}},
      {"sort, scatter and scan", Define({N(), 37}, ByData), {1, 66}},
      {"Gram matrix",
       Define({5, N()}, [](Value x) { return MatMul(x, SwapAxes(x, 0, 1)); }),
       {3, 4203}},
      {"Fourier transform", Define({N(), 1}, Spectrum), {64, 301}},
      {"suppression", Define({1, N(), 4}, BestBoxes), {7, 600}},
  };
}

}  // namespace weft
