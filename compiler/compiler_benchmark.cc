#include <benchmark/benchmark.h>

#include "weft/compiler/pipeline.h"
#include "weft/testing/random_graph.h"

namespace weft {
namespace {

void BM_Compile(benchmark::State& state) {
  const ir::Graph graph = RandomGraph(1, static_cast<int>(state.range(0))).value();
  const CompileOptions options = {"cpu"};
  for (auto _ : state) benchmark::DoNotOptimize(Compile(graph, options).value());
}
BENCHMARK(BM_Compile)->Arg(10)->Arg(100)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft
