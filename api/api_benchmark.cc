// From an ONNX file to a result.
#include <benchmark/benchmark.h>

#include "weft/api/compile.h"
#include "weft/testing/growth.h"
#include "weft/testing/onnx_network.h"
#include "weft/testing/test_device.h"

namespace weft {
namespace {

void BM_CompileBlocks(benchmark::State& state) {
  const NetworkFile file(Size(state));
  for (auto _ : state) {
    if (!CompileOnnx(file.path(), "/dev/null", {.compile = {"cpu"}}).ok())
      state.SkipWithError("it does not compile");
  }
}
WEFT_GROWTH(BM_CompileBlocks, 16);

void BM_RunImageRows(benchmark::State& state) {
  const NetworkFile file(4);
  Session session = Session::Create(LoadOnnx(TestDevice(), file.path()).value()).value();
  const NamedTensors inputs = {
      {"x0", HostTensor::Zeros(DType::kF32, {1, 16, Size(state), 128}).value()}};
  for (auto _ : state) benchmark::DoNotOptimize(session.Run(inputs).value());
}
WEFT_GROWTH(BM_RunImageRows, 64);

}  // namespace
}  // namespace weft
