// Compiles a small image model once, runs it on OpenCL at several shapes, and checks each result
// against the interpreter.
#include <iostream>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/or_exit.h"
#include "examples/sample_data.h"
#include "examples/timing.h"
#include "weft/api/compile.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"

using example::Clock;
using example::MillisecondsSince;
using example::OrExit;

constexpr const char* kModel = R"(
func(%image: f32[batch, 3, height, width]) {
  %w1: f32[16, 3, 3, 3] = const random
  %w2: f32[32, 16, 3, 3] = const random
  %w3: f32[32, 10] = const random
  %c1 = conv(%image, %w1) {strides = [2, 2], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
  %a1 = tanh(%c1)
  %p1 = window_max(%a1) {window = [3, 3], strides = [2, 2], dilations = [1, 1], low = [1, 1], high = [1, 1]}
  %c2 = conv(%p1, %w2) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
  %strongest = reduce_max(%c2) {axes = [2, 3]}
  %features = reshape(%strongest) {shape = [batch, 32]}
  %scores = matmul(%features, %w3)
  return scores = %scores
})";

int main() {
  const auto device = OrExit(weft::opencl::Device::Open());
  const weft::ir::Graph graph = OrExit(weft::ir::ParseGraph(kModel));
  const Clock::time_point load = Clock::now();
  const std::string compiled =
      OrExit(CompileToBytes(graph, weft::ChooseTarget({}, &device->info())));
  const auto model = OrExit(weft::Model::LoadBytes(device, compiled));
  weft::Session session = OrExit(weft::Session::Create(model));
  const int64_t builds = example::Builds(*device);
  std::cout << absl::StrFormat("Compiled once, and loaded on %s in %.0f ms.\n\n",
                               device->info().name, MillisecondsSince(load))
            << "input               first ms  median ms  memory KiB  builds  error\n";

  for (const weft::Dims& dims : std::vector<weft::Dims>{
           {1, 3, 32, 32}, {1, 3, 1, 1}, {2, 3, 97, 61}, {1, 3, 224, 224}, {3, 3, 17, 301}}) {
    const weft::NamedTensors inputs = {{"image", example::Random(dims, /*seed=*/0)}};
    weft::HostTensor scores;
    std::vector<double> times(21);
    for (double& time : times) {
      const Clock::time_point start = Clock::now();
      scores = OrExit(session.Run(inputs))[0];
      time = MillisecondsSince(start);
    }
    const weft::MemoryUse memory =
        OrExit(model->MemoryAt({{"batch", dims[0]}, {"height", dims[2]}, {"width", dims[3]}}));
    const double error = example::Error(scores, OrExit(weft::ir::Interpret(graph, inputs))[0]);
    std::cout << absl::StrFormat("%-18s %9.3f %10.3f %11.1f %7d  %.1g\n", weft::DimsText(dims),
                                 times[0], example::Median(times),
                                 static_cast<double>(memory.arena_bytes) / 1024,
                                 example::Builds(*device) - builds, error);
    if (error > example::kRounding) {
      std::cerr << "That does not match the reference interpreter.\n";
      return 1;
    }
  }
  std::cout << "\nEvery result matches the reference interpreter.\n";
}
