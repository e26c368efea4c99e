// What is done to the graph of a transformer encoder.
#include <benchmark/benchmark.h>

#include "weft/ir/interpreter.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/text.h"
#include "weft/testing/encoder.h"
#include "weft/testing/growth.h"

namespace weft::ir {
namespace {

void BM_BuildLayers(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(EncoderGraph(Size(state)));
}
WEFT_GROWTH(BM_BuildLayers, 12);

void BM_SimplifyLayers(benchmark::State& state) {
  const Graph graph = EncoderGraph(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(Simplify(graph).value());
}
WEFT_GROWTH(BM_SimplifyLayers, 12);

void BM_PrintAndParseLayers(benchmark::State& state) {
  const Graph graph = EncoderGraph(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(ParseGraph(ToString(graph)).value());
}
WEFT_GROWTH(BM_PrintAndParseLayers, 2);

void BM_InterpretBatches(benchmark::State& state) {
  const Graph graph = EncoderGraph(1);
  const NamedTensors inputs = {
      {"x", HostTensor::Zeros(DType::kF32, {Size(state), 16, 64}).value()}};
  for (auto _ : state) benchmark::DoNotOptimize(Interpret(graph, inputs).value());
}
WEFT_GROWTH(BM_InterpretBatches, 1);

}  // namespace
}  // namespace weft::ir
