#include <benchmark/benchmark.h>

#include "weft/cli/commands.h"

namespace weft::cli {
namespace {

// The whole of `weft compile`, from its flags to its file.
void BM_CompileCommand(benchmark::State& state) {
  std::vector<std::string> words = {"compile", "testing/cases/models/resnet/model.onnx",
                                    "--target=cpu", "-o", "/dev/null"};
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  for (auto _ : state) {
    if (Main(static_cast<int>(argv.size()), argv.data(), {CompileCommand()}) != 0)
      state.SkipWithError("the command failed");
  }
}
BENCHMARK(BM_CompileCommand)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::cli
