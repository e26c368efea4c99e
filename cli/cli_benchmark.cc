// Commands, from their flags to their files.
#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "weft/cli/commands.h"
#include "weft/testing/growth.h"
#include "weft/testing/onnx_network.h"

namespace weft::cli {
namespace {

void Time(benchmark::State& state, Command (*command)(), std::vector<std::string> words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  for (auto _ : state) {
    if (Main(static_cast<int>(argv.size()), argv.data(), {command()}) != 0)
      state.SkipWithError("the command failed");
  }
}

void BM_CompileBlocks(benchmark::State& state) {
  const NetworkFile file(Size(state));
  Time(state, CompileCommand, {"compile", file.path(), "--target=adreno", "-o", "/dev/null"});
}
WEFT_GROWTH(BM_CompileBlocks, 16);

void BM_DrawThePlanOfBlocks(benchmark::State& state) {
  const NetworkFile file(Size(state));
  Time(state, InspectCommand, {"inspect", file.path(), "--target=cpu", "--html", "/dev/null"});
}
WEFT_GROWTH(BM_DrawThePlanOfBlocks, 16);

}  // namespace
}  // namespace weft::cli
