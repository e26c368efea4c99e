#include <benchmark/benchmark.h>

#include "weft/importer/importer.h"

namespace weft {
namespace {

void BM_Import(benchmark::State& state, const std::string& name) {
  for (auto _ : state)
    benchmark::DoNotOptimize(
        ImportOnnxFile("testing/cases/models/" + name + "/model.onnx").value());
}
BENCHMARK_CAPTURE(BM_Import, bert, "bert_torchscript")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Import, unet, "unet")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft
