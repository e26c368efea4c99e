#include <benchmark/benchmark.h>

#include "weft/api/compile.h"
#include "weft/api/onnx_program.h"
#include "weft/program/program.h"

namespace weft {
namespace {

void BM_CompileOnnx(benchmark::State& state, const std::string& name) {
  const OnnxOptions options = {.compile = {"cpu"}};
  for (auto _ : state)
    benchmark::DoNotOptimize(
        CompileOnnxFile("testing/cases/models/" + name + "/model.onnx", options).value());
}
BENCHMARK_CAPTURE(BM_CompileOnnx, bert, "bert_torchscript")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_CompileOnnx, resnet, "resnet")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft
