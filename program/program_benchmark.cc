#include <benchmark/benchmark.h>

#include <filesystem>

#include "weft/program/file.h"

namespace weft {
namespace {

// Nearly all of the time is the checksum of the weights.
void BM_Read(benchmark::State& state) {
  const int64_t size = state.range(0);
  Program program = {.plan = planner::PlanUnshared({})};
  program.tensors.assign(100, {"w", Program::Role::kWeight, DType::kU8, size,
                               SharedBytes::FromString(std::string(size, 'w'))});
  const std::string path = std::filesystem::temp_directory_path() / "program_benchmark.weft";
  if (!WriteProgram(program, path).ok()) state.SkipWithError("cannot write the file");
  for (auto _ : state) benchmark::DoNotOptimize(ReadProgram(path).value());
  state.SetBytesProcessed(state.iterations() * size * 100);
  std::filesystem::remove(path);
}
BENCHMARK(BM_Read)->Arg(1 << 10)->Arg(1 << 20)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft
