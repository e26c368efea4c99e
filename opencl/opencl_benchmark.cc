#include <benchmark/benchmark.h>

#include "weft/opencl/queue.h"
#include "weft/testing/test_device.h"

namespace weft::opencl {
namespace {

void BM_QueuedLaunch(benchmark::State& state) {
  Device& device = *TestDevice();
  const Module module = device.Build("__kernel void nothing() {}").value();
  const Kernel kernel = device.CreateKernel(module, "nothing", 1).value();
  Queue queue = Queue::Create(device).value();
  const auto batch = [&] {
    for (int i = 0; i < 100; ++i) queue.Launch(kernel, 1, 1).IgnoreError();
    if (!queue.Finish().ok()) state.SkipWithError("the queue failed");
  };
  batch();
  while (state.KeepRunningBatch(100)) batch();
}
BENCHMARK(BM_QueuedLaunch)->UseRealTime();

}  // namespace
}  // namespace weft::opencl
