// Benchmarks that time a job at a usual size and at ten times that. Their program ends with a table
// of how each one's cost grows.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>

namespace weft {

inline constexpr int64_t kGrowthFactor = 10;

inline int64_t Size(const benchmark::State& state) { return state.range(0); }

}  // namespace weft

#define WEFT_GROWTH(function, usual)                 \
  BENCHMARK(function)                                \
      ->Arg(usual)                                   \
      ->Arg(::weft::kGrowthFactor* int64_t{(usual)}) \
      ->UseRealTime()                                \
      ->Unit(benchmark::kMillisecond)
