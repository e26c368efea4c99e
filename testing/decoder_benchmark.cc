// The time of a token of examples/decoder.h, traced, over that of the same decoder from ONNX.
#include <filesystem>

#include "benchmark/benchmark.h"
#include "examples/or_exit.h"
#include "examples/timing.h"
#include "weft/api/compile.h"
#include "weft/support/file.h"
#include "weft/testing/onnx_decoder.h"

namespace weft {
namespace {

using example::OrExit;

void BM_TracedOverImported(benchmark::State& state) {
  const auto device = OrExit(opencl::Device::Open());
  const example::Decoder decoder(4);
  const std::string path = std::filesystem::temp_directory_path() / "weft-decoder-benchmark";
  OnnxModel model = OnnxDecoder(decoder);
  model.proto().mutable_graph()->mutable_output()->DeleteSubrange(1, 1);
  WriteFileAtomically(path, {model.bytes()}).IgnoreError();
  Session imported =
      OrExit(Session::Create(OrExit(LoadOnnx(device, path, {.compile = {.auto_state = true}}))));
  decoder.Save(device, path).IgnoreError();
  Session traced = OrExit(Session::Create(OrExit(Model::LoadFile(device, path))));
  std::filesystem::remove(path);

  const NamedTensors inputs = {{"tokens", HostTensor::OfInts(DType::kI64, {7}).Reshaped({1, 1})},
                               {"draw", HostTensor::OfDoubles(DType::kF32, {0.5})}};
  const auto time = [&](Session& session) {
    session.ResetState().IgnoreError();
    const auto start = example::Clock::now();
    for (int i = 0; i < 50; ++i) OrExit(session.Run(inputs));
    return example::MillisecondsSince(start);
  };
  std::vector<double> ratios;
  while (state.KeepRunning()) ratios.push_back(time(traced) / time(imported));
  state.counters["ratio"] = example::Median(ratios);
}
BENCHMARK(BM_TracedOverImported)->Iterations(40)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
