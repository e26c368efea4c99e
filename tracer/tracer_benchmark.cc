#include <benchmark/benchmark.h>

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

Tensor Attend(const Tensor& q, const Tensor& k) {
  const Tensor scores = MatMul(q, Transpose(k, -1, -2));
  return q.dim(1) > 512 ? Softmax(scores * 0.5F, -1) : Softmax(scores, -1);
}

Tensor Zeros(int64_t length) { return HostTensor::Zeros(DType::kF32, {1, length, 64}).value(); }

// A whole call that finds a trace with symbols and a relation.
void GuardHit(benchmark::State& state) {
  const auto attend = Jit(std::make_shared<Idle>(), Attend);
  const Tensor x = Zeros(9);
  benchmark::DoNotOptimize(attend(Zeros(8), Zeros(8)));
  for (auto iteration : state) benchmark::DoNotOptimize(attend(x, x));
}
BENCHMARK(GuardHit);

void Record(benchmark::State& state) {
  const Tensor x = Zeros(9);
  for (auto iteration : state)
    benchmark::DoNotOptimize(Jit(std::make_shared<Idle>(), Attend)(x, x));
}
BENCHMARK(Record);

}  // namespace
}  // namespace weft
