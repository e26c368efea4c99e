// A residual network, from its file's bytes to its graph.
#include <benchmark/benchmark.h>

#include "weft/importer/importer.h"
#include "weft/testing/growth.h"
#include "weft/testing/onnx_network.h"

namespace weft {
namespace {

void BM_ImportBlocks(benchmark::State& state) {
  const std::string bytes = ResidualNetwork(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(ImportOnnx(bytes).value());
}
WEFT_GROWTH(BM_ImportBlocks, 50);

}  // namespace
}  // namespace weft
