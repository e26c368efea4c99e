// Recording a function, and finding its trace again.
#include <benchmark/benchmark.h>

#include "weft/testing/growth.h"
#include "weft/tracer/jit.h"

namespace weft {
namespace {

// Gives its inputs back, so that only the tracer is timed.
class Idle : public Backend, public Backend::Executable {
  absl::StatusOr<std::shared_ptr<const Backend::Executable>> Compile(
      const ir::Graph&) const override {
    return std::make_shared<Idle>();
  }
  absl::StatusOr<std::vector<Data>> Run(absl::Span<const Data> inputs) const override {
    return std::vector{inputs[0]};
  }
};

auto Layers(int64_t count) {
  return Jit(std::make_shared<Idle>(), [count](Tensor x) {
    for (int64_t i = 0; i < count; ++i) {
      const Tensor scores = MatMul(x, Transpose(x, -1, -2));
      x = LayerNorm(x + MatMul(Softmax(x.dim(1) > 512 ? scores * 0.5F : scores, -1), x));
    }
    return x;
  });
}

Tensor Zeros(int64_t length) { return HostTensor::Zeros(DType::kF32, {1, length, 64}).value(); }

void BM_RecordLayers(benchmark::State& state) {
  const Tensor x = Zeros(9);
  for (auto _ : state) benchmark::DoNotOptimize(Layers(Size(state))(x).value());
}
WEFT_GROWTH(BM_RecordLayers, 12);

// A whole call that finds a trace with a symbol and a guard on it.
void BM_HitATraceOfLayers(benchmark::State& state) {
  const auto layers = Layers(Size(state));
  const Tensor x = Zeros(9);
  for (const int64_t length : {7, 8}) benchmark::DoNotOptimize(layers(Zeros(length)).value());
  for (auto _ : state) benchmark::DoNotOptimize(layers(x).value());
}
WEFT_GROWTH(BM_HitATraceOfLayers, 12);

}  // namespace
}  // namespace weft
