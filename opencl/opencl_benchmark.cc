// What a queue adds to its work.
#include <benchmark/benchmark.h>

#include <string>

#include "weft/opencl/queue.h"
#include "weft/testing/growth.h"
#include "weft/testing/test_device.h"

namespace weft::opencl {
namespace {

void BM_Launches(benchmark::State& state) {
  Device& device = *TestDevice();
  const Module module = device.Build("__kernel void nothing() {}").value();
  const Kernel kernel = device.CreateKernel(module, "nothing", 1).value();
  Queue queue = Queue::Create(device).value();
  const auto batch = [&] {
    absl::Status status;
    for (int i = 0; i < Size(state); ++i) status.Update(queue.Launch(kernel, 1, 1));
    if (!queue.Finish().ok() || !status.ok()) state.SkipWithError("the queue failed");
  };
  batch();  // The driver finishes building the kernel.
  for (auto _ : state) batch();
}
WEFT_GROWTH(BM_Launches, 200);

void BM_RoundTripBytes(benchmark::State& state) {
  const Buffer buffer = TestDevice()->Allocate(Size(state)).value();
  Queue queue = Queue::Create(*TestDevice()).value();
  std::string bytes(Size(state), 'w');
  for (auto _ : state) {
    absl::Status status = queue.Write(buffer.get(), 0, bytes);
    status.Update(queue.Read(buffer.get(), 0, Size(state), bytes.data()));
    if (!queue.Finish().ok() || !status.ok()) state.SkipWithError("the queue failed");
  }
}
WEFT_GROWTH(BM_RoundTripBytes, 1 << 20);

}  // namespace
}  // namespace weft::opencl
