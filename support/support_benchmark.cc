#include <benchmark/benchmark.h>

#include <string>

#include "weft/support/checksum.h"

namespace weft {
namespace {

void BM_Checksum(benchmark::State& state) {
  const std::string bytes(state.range(0), 'w');
  for (auto _ : state) benchmark::DoNotOptimize(Checksum({bytes}));
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(BM_Checksum)->Arg(1 << 12)->Arg(1 << 26);

}  // namespace
}  // namespace weft
