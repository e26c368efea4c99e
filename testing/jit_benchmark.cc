// What tracing costs: a guard hit beside a kernel launch, a traced block beside an imported one,
// and the memory of ten traces beside that of one.
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "examples/transformer_block.h"
#include "weft/api/compile.h"
#include "weft/api/jit.h"
#include "weft/harness/measure.h"
#include "weft/opencl/queue.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/weight_store.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"

namespace weft {
namespace {

using Block = example::TransformerBlock;

void QueueOneKernel(benchmark::State& state) {
  const auto device = TestDevice();
  const auto module = device->Build("__kernel void idle() {}").value();
  const auto kernel = device->CreateKernel(module, "idle", 1).value();
  auto queue = opencl::Queue::Create(*device).value();
  while (state.KeepRunningBatch(100)) {
    for (int i = 0; i < 100; ++i) benchmark::DoNotOptimize(queue.Launch(kernel, 1, 1));
    state.PauseTiming();
    benchmark::DoNotOptimize(queue.Finish());
    state.ResumeTiming();
  }
}
BENCHMARK(QueueOneKernel)->MinWarmUpTime(0.5)->UseRealTime();

// Flattens the arguments, and finds the trace by its guard.
void GuardHit(benchmark::State& state) {
  const auto traced =
      Jit(InterpreterBackend(), Block(), {.parameters = {{"x", {{1, Mark::Dynamic(1, 512)}}}}});
  const Tensor x = RandomTensor(DType::kF32, {1, 8, Block::kWidth}, 0).value();
  for (auto iteration : state) benchmark::DoNotOptimize(traced.GraphFor(x));
}
BENCHMARK(GuardHit)->UseRealTime();

OnnxModel AsOnnx(const Block& block) {
  OnnxModel model(20);
  const auto weights = [&](const char* name, const Tensor& value) {
    model.Initializer(name, value.Read().value());
    return name;
  };
  model.Input("x", DType::kF32, {"1", "length", absl::StrCat(Block::kWidth)})
      .Initializer("ones", HostTensor::OfInts(DType::kF32, Dims(Block::kWidth, 1)))
      .Initializer("root", HostTensor::OfDoubles(DType::kF32, {std::sqrt(Block::kHead)}))
      .Ints("split", {0, 0, Block::kHeads, Block::kHead})
      .Ints("joined", {0, 0, Block::kWidth})
      .Node("LayerNormalization", {"x", "ones"}, "normal");
  const auto heads = [&](const std::string& name, const char* matrix, const Dims& perm) {
    model.Node("MatMul", {"normal", matrix}, name + "1")
        .Node("Reshape", {name + "1", "split"}, name + "2")
        .Node("Transpose", {name + "2"}, name, {{"perm", perm}});
  };
  heads("q", weights("query", block.query), {0, 2, 1, 3});
  heads("k", weights("key", block.key), {0, 2, 3, 1});
  heads("v", weights("value", block.value), {0, 2, 1, 3});
  return model.Node("MatMul", {"q", "k"}, "scores")
      .Node("Div", {"scores", "root"}, "scaled")
      .Node("Softmax", {"scaled"}, "shares")
      .Node("MatMul", {"shares", "v"}, "mixed")
      .Node("Transpose", {"mixed"}, "turned", {{"perm", Dims{0, 2, 1, 3}}})
      .Node("Reshape", {"turned", "joined"}, "flat")
      .Node("MatMul", {"flat", weights("merge", block.merge)}, "merged")
      .Node("Add", {"x", "merged"}, "y")
      .Node("LayerNormalization", {"y", "ones"}, "again")
      .Node("MatMul", {"again", weights("widen", block.widen)}, "wide")
      .Node("Gelu", {"wide"}, "active")
      .Node("MatMul", {"active", weights("narrow", block.narrow)}, "small")
      .Node("Add", {"y", "small"}, "z")
      .Output("z");
}

// Both run from host to host, in turns. The counter is the ratio of their median times.
void TracedOverImported(benchmark::State& state) {
  const Block block;
  const HostTensor x = RandomTensor(DType::kF32, {1, state.range(0), Block::kWidth}, 0).value();
  const auto traced = Jit(TestDevice(), block, {.parameters = {{"x", {{1, Mark::Dynamic()}}}}});
  const Program program =
      Compile(ImportOnnx(AsOnnx(block).bytes()).value(), ChooseTarget({})).value();
  Session session = Session::Create(LoadedProgram::Load(TestDevice(), program).value()).value();
  benchmark::DoNotOptimize(traced(x));
  std::vector<double> ours;
  std::vector<double> theirs;
  for (auto iteration : state) {
    const Stopwatch first;
    benchmark::DoNotOptimize(traced(x).value().Read());
    ours.push_back(first.milliseconds());
    const Stopwatch second;
    benchmark::DoNotOptimize(session.Run({{"x", x}}).value());
    theirs.push_back(second.milliseconds());
  }
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  state.counters["ratio"] = ours[ours.size() / 2] / theirs[theirs.size() / 2];
}
BENCHMARK(TracedOverImported)
    ->Arg(128)
    ->Iterations(1000)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

double ResidentMebibytes() {
  malloc_trim(0);
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// Eight layers with 128 MiB of weights, and a trace for each of ten batch sizes. The counters are
// in MiB: weights on the device, and what the process has grown by, which on a CPU includes those.
void TenTraces(benchmark::State& state) {
  constexpr int64_t kWidth = 2048;
  std::vector<Tensor> layers;
  for (uint32_t seed = 0; seed < 8; ++seed)
    layers.emplace_back(RandomTensor(DType::kF32, {kWidth, kWidth}, seed, -0.03, 0.03).value());
  // The driver's compiler is loaded before the count starts.
  benchmark::DoNotOptimize(Jit(TestDevice(), [](const Tensor& x) { return -x; })(Arange(9)));
  const auto store = WeightStore::Of(TestDevice());
  for (auto iteration : state) {
    const double before = ResidentMebibytes();
    const auto traced = Jit(TestDevice(),
                            [&](Tensor x) {
                              for (const Tensor& weights : layers) x = Tanh(MatMul(x, weights));
                              return x;
                            },
                            {.parameters = {{"x", {{0, Mark::Static()}}}}});
    for (int64_t traces = 1; traces <= 10; ++traces) {
      benchmark::DoNotOptimize(traced(Full({traces * traces, kWidth}, 1)).value());
      if (traces != 1 && traces != 10) continue;
      state.counters[absl::StrCat("device_", traces)] =
          static_cast<double>(store->device_bytes()) / (1 << 20);
      state.counters[absl::StrCat("process_", traces)] = ResidentMebibytes() - before;
    }
  }
}
BENCHMARK(TenTraces)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace weft
