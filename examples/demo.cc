// Compiles a small image model once, runs it on OpenCL at several shapes, and checks each result
// against the interpreter.
#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/api/compile.h"
#include "weft/api/measure.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {
namespace {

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

absl::Status Demo() {
  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo info, opencl::FindDevice(""));

  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(kModel));
  const Stopwatch load;
  WEFT_ASSIGN_OR_RETURN(const Program program, Compile(graph, ChooseTarget({}, &info)));
  WEFT_ASSIGN_OR_RETURN(const auto device, opencl::Device::Open(info));
  WEFT_ASSIGN_OR_RETURN(const auto model, LoadModel(device, program));
  WEFT_ASSIGN_OR_RETURN(Session session, Session::Create(model));
  std::cout << absl::StrFormat("Compiled once, to %d kernels, and loaded on %s in %.0f ms.\n\n",
                               program.steps.size(), info.name, load.milliseconds())
            << "input               first ms  median ms  memory KiB  builds  error\n";

  for (const Dims& size :
       {Dims{1, 32, 32}, Dims{1, 1, 1}, Dims{2, 97, 61}, Dims{1, 224, 224}, Dims{3, 17, 301}}) {
    const Bindings dims = {{"batch", size[0]}, {"height", size[1]}, {"width", size[2]}};
    WEFT_ASSIGN_OR_RETURN(const Measurement timing, Measure(session, dims, /*runs=*/20));
    WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, SampleInputs(program, dims));
    WEFT_ASSIGN_OR_RETURN(const auto outputs, session.Run(inputs));
    WEFT_ASSIGN_OR_RETURN(const auto expected, ir::Interpret(graph, inputs));
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Annotate(CompareTensors(outputs[0], expected[0]), ToString(dims)));
    std::cout << absl::StrFormat("%-18s %9.3f %10.3f %11.1f %7d  %.1g\n",
                                 DimsText(inputs.at("image").dims()), timing.first_ms,
                                 timing.median_ms, static_cast<double>(timing.arena_bytes) / 1024,
                                 timing.kernel_builds, error);
  }
  std::cout << "\nEvery result matches the reference interpreter.\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace weft

int main() {
  const absl::Status status = weft::Demo();
  if (!status.ok()) std::cerr << "demo: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
