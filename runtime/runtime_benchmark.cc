// The host's share of a run, on kernels that do next to nothing.
#include <benchmark/benchmark.h>

#include "weft/runtime/loaded_program.h"
#include "weft/runtime/sample_programs.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

Session Start(const Program& program) {
  return Session::Create(LoadedProgram::Load(TestDevice(), program).value()).value();
}

HostTensor Rows(int64_t n) { return HostTensor::Zeros(DType::kF32, {n, 64}).value(); }

void RunChain(benchmark::State& state, int64_t shapes) {
  Session session = Start(ChainProgram(static_cast<int>(Size(state))));
  int64_t run = 0;
  for (auto _ : state)
    benchmark::DoNotOptimize(session.Run({{"x", Rows(1 + run++ % shapes)}}).value());
}

void BM_StepsAtOneShape(benchmark::State& state) { RunChain(state, 1); }
WEFT_GROWTH(BM_StepsAtOneShape, 100);

void BM_StepsAtANewShape(benchmark::State& state) { RunChain(state, 2); }
WEFT_GROWTH(BM_StepsAtANewShape, 100);

void BM_TripsOfALoop(benchmark::State& state) {
  Session session = Start(LoopProgram());
  const NamedTensors inputs = {
      {"x", Rows(1)}, {"trips", HostTensor::OfInts(DType::kI64, {Size(state)}).Reshaped({})}};
  for (auto _ : state) benchmark::DoNotOptimize(session.Run(inputs).value());
}
WEFT_GROWTH(BM_TripsOfALoop, 100);

}  // namespace
}  // namespace weft
