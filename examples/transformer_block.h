// A transformer block, written as C++ that Weft can trace.
#pragma once

#include <cmath>
#include <cstdint>

#include "examples/sample_data.h"
#include "weft/tracer/ops.h"

namespace example {

struct TransformerBlock {
  static constexpr int64_t kWidth = 256;
  static constexpr int64_t kHeads = 4;
  static constexpr int64_t kHead = kWidth / kHeads;

  static weft::Tensor Weights(int64_t rows, int64_t columns, uint32_t seed) {
    return Random({rows, columns}, seed, 1 / std::sqrt(rows));
  }

  // `x` is [batch, length, kWidth].
  weft::Tensor operator()(const weft::Tensor& x) const {
    const weft::Tensor normal = LayerNorm(x);
    const auto heads = [&](const weft::Tensor& weights) {
      return Transpose(Reshape(MatMul(normal, weights), {x.dim(0), x.dim(1), kHeads, kHead}), 1, 2);
    };
    const weft::Tensor scores = MatMul(heads(query), Transpose(heads(key), -1, -2));
    const weft::Tensor mixed = MatMul(Softmax(scores / std::sqrt(kHead), -1), heads(value));
    const weft::Tensor y = x + MatMul(Reshape(Transpose(mixed, 1, 2), x.shape()), merge);
    return y + MatMul(Gelu(MatMul(LayerNorm(y), widen)), narrow);
  }

  weft::Tensor query = Weights(kWidth, kWidth, 1);
  weft::Tensor key = Weights(kWidth, kWidth, 2);
  weft::Tensor value = Weights(kWidth, kWidth, 3);
  weft::Tensor merge = Weights(kWidth, kWidth, 4);
  weft::Tensor widen = Weights(kWidth, 4 * kWidth, 5);
  weft::Tensor narrow = Weights(4 * kWidth, kWidth, 6);
};

}  // namespace example
