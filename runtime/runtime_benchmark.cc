#include <benchmark/benchmark.h>

#include "weft/runtime/loaded_program.h"
#include "weft/testing/device.h"

namespace weft {
namespace {

// The host's share of a run: at one shape, and at a new shape each time.
void BM_TinyRun(benchmark::State& state) {
  const Program program = CompileText("func(%x: f32[n]) { %y = exp(%x) return %y }").value();
  Session session = Session::Create(LoadModel(TestDevice(), program).value()).value();
  std::vector<NamedTensors> inputs;
  for (int n = 1; n <= state.range(0); ++n)
    inputs.push_back({{"x", HostTensor::Zeros(DType::kF32, {n}).value()}});
  size_t next = 0;
  for (auto _ : state)
    benchmark::DoNotOptimize(session.Run(inputs[next++ % inputs.size()]).value());
}
BENCHMARK(BM_TinyRun)->ArgName("shapes")->Arg(1)->Arg(16)->UseRealTime();

}  // namespace
}  // namespace weft
