// A small language model with its key/value cache and its sampling, as C++ that Weft can trace.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "examples/sample_data.h"
#include "weft/api/jit.h"

namespace example {

struct Decoder {
  using Tensor = weft::Tensor;

  static constexpr int64_t kWidth = 256;
  static constexpr int64_t kHeads = 4;
  static constexpr int64_t kHead = kWidth / kHeads;
  static constexpr int64_t kVocabulary = 1000;

  // Query, key, value, merge, widen and narrow, for each layer.
  static constexpr size_t kMatrices = 6;

  explicit Decoder(size_t layers) {
    for (uint32_t i = 0; i < layers * kMatrices; ++i) {
      const int64_t rows = i % kMatrices == 5 ? 4 * kWidth : kWidth;
      weights.push_back(
          Random({rows, i % kMatrices == 4 ? 4 * kWidth : kWidth}, i + 3, 2 / std::sqrt(rows)));
    }
  }

  // `tokens` is [1, length], and `draw` is from 0 to 1. Returns the next token, and the new cache.
  std::vector<Tensor> operator()(const Tensor& tokens, const Tensor& draw,
                                 const std::vector<Tensor>& cache) const {
    const weft::SymInt length = tokens.dim(1);
    const weft::SymInt past = cache[0].dim(2);
    const Tensor sees = Arange(past + length) <= Reshape(Arange(length) + past, {length, 1});
    std::vector<Tensor> results(1);
    Tensor x = Take(Tensor(embedding), tokens);
    for (size_t layer = 0; layer < cache.size() / 2; ++layer) {
      const auto times = [&](const Tensor& left, size_t i) {
        return MatMul(left, Tensor(weights[layer * kMatrices + i]));
      };
      const Tensor normal = LayerNorm(x);
      const auto heads = [&](size_t i) {
        return Transpose(Reshape(times(normal, i), {1, length, kHeads, kHead}), 1, 2);
      };
      const Tensor query = heads(0);
      const Tensor keys = weft::Concat({cache[2 * layer], heads(1)}, 2);
      const Tensor values = weft::Concat({cache[2 * layer + 1], heads(2)}, 2);
      results.insert(results.end(), {keys, values});
      const Tensor scores = MatMul(query, Transpose(keys, 2, 3)) / std::sqrt(kHead);
      const Tensor mixed = MatMul(Softmax(Where(sees, scores, -INFINITY), -1), values);
      x = x + times(Reshape(Transpose(mixed, 1, 2), x.shape()), 3);
      x = x + times(Gelu(times(LayerNorm(x), 4)), 5);
    }
    const Tensor logits = MatMul(LayerNorm(Slice(x, 1, length - 1, length)), Tensor(unembedding));
    const Tensor below = Cast(CumSum(Softmax(logits, -1), -1) < draw, weft::DType::kI64);
    results[0] = Minimum(ReduceSum(below, {-1}), kVocabulary - 1);
    return results;
  }

  // Traces it once. In the file, the cache is state: a run takes only the new tokens and a draw.
  absl::Status Save(const std::shared_ptr<weft::opencl::Device>& device,
                    const std::string& path) const {
    const auto traced = weft::Jit(device, *this,
                                  {.parameters = {{"tokens", {{1, weft::Mark::Dynamic(1)}}},
                                                  {"draw"},
                                                  {"cache", {{2, weft::Mark::Dynamic()}}}}});
    const Tensor tokens = weft::HostTensor::OfInts(weft::DType::kI64, {1, 2}).Reshaped({1, 2});
    const std::vector<Tensor> cache(2 * weights.size() / kMatrices,
                                    Random({1, kHeads, 3, kHead}, 0, 1));
    const auto graph = traced.GraphFor(tokens, Random({1}, 0, 1), cache);
    if (!graph.ok()) return graph.status();
    weft::CompileOptions options;
    for (size_t i = 0; i < cache.size(); ++i)
      options.state[(*graph)->inputs()[2 + i].name] = (*graph)->outputs()[1 + i].name;
    return SaveTrace(graph, path, options);
  }

  weft::HostTensor embedding = Random({kVocabulary, kWidth}, 1, 1);
  weft::HostTensor unembedding = Random({kWidth, kVocabulary}, 2, 0.3);
  std::vector<weft::HostTensor> weights;
};

}  // namespace example
