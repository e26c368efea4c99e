// What loading and saving a model does to its bytes.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

void BM_ChecksumBytes(benchmark::State& state) {
  const std::string bytes(Size(state), 'w');
  for (auto _ : state) benchmark::DoNotOptimize(Checksum({bytes}));
}
WEFT_GROWTH(BM_ChecksumBytes, 10 << 20);

void BM_WriteAndReadBytes(benchmark::State& state) {
  const std::string bytes(Size(state), 'w');
  const std::string path =
      std::filesystem::temp_directory_path() / ("weft-bytes-" + std::to_string(getpid()));
  for (auto _ : state) {
    if (!WriteFileAtomically(path, {bytes}).ok() || !ReadFile(path).ok())
      state.SkipWithError("the file failed");
  }
  std::filesystem::remove(path);
}
WEFT_GROWTH(BM_WriteAndReadBytes, 10 << 20);

}  // namespace
}  // namespace weft
