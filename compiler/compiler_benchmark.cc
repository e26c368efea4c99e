// A transformer encoder, from its graph to its program.
#include <benchmark/benchmark.h>

#include "weft/compiler/pipeline.h"
#include "weft/testing/encoder.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

void CompileFor(benchmark::State& state, const CompileOptions& options) {
  const ir::Graph graph = EncoderGraph(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(Compile(graph, options).value());
}

void BM_LayersForCpu(benchmark::State& state) { CompileFor(state, {"cpu"}); }
WEFT_GROWTH(BM_LayersForCpu, 6);

void BM_LayersForGpu(benchmark::State& state) { CompileFor(state, {"gpu"}); }
WEFT_GROWTH(BM_LayersForGpu, 6);

void BM_LayersAsHalfTextures(benchmark::State& state) {
  CompileFor(state, {.target = "adreno", .fp16 = true});
}
WEFT_GROWTH(BM_LayersAsHalfTextures, 6);

}  // namespace
}  // namespace weft
