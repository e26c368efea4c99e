// The small model cases, from host inputs to host outputs.
#include <benchmark/benchmark.h>

#include "weft/harness/cases.h"
#include "weft/testing/device.h"

namespace weft {
namespace {

void BM_Case(benchmark::State& state, const std::string& name) {
  const std::string folder = "testing/cases/models/" + name;

  Session session = Session::Create(LoadOnnx(TestDevice(), folder + "/model.onnx").value()).value();
  const DataSet data = ReadDataSets(folder).value().back();
  NamedTensors inputs;
  for (size_t i = 0; i < data.inputs.size(); ++i)
    inputs[session.model().inputs()[i].name] = data.inputs[i];
  for (auto _ : state) benchmark::DoNotOptimize(session.Run(inputs).value());
}
BENCHMARK_CAPTURE(BM_Case, bert, "bert_dynamo")->UseRealTime();
BENCHMARK_CAPTURE(BM_Case, decoder, "decoder_kv_cache")->UseRealTime();
BENCHMARK_CAPTURE(BM_Case, mobilenet, "mobilenet")->UseRealTime();
BENCHMARK_CAPTURE(BM_Case, resnet, "resnet")->UseRealTime();
BENCHMARK_CAPTURE(BM_Case, unet, "unet")->UseRealTime();

}  // namespace
}  // namespace weft
