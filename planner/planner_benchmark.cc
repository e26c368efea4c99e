#include <benchmark/benchmark.h>

#include <random>

#include "weft/planner/planner.h"

namespace weft::planner {
namespace {

// Like a deep network: mostly short lives, some skip connections, and sizes of several orders.
Problem Network(int64_t count) {
  const Expr batch = Expr::Symbol("batch");
  const Expr seq = Expr::Symbol("seq");
  const std::vector<Expr> units = {batch * seq * 256, batch * seq * 256, batch * seq * seq * 4,
                                   batch * 1024};
  std::mt19937 random(1);
  const auto below = [&](int n) { return static_cast<int64_t>(random() % n); };
  Problem problem;
  for (int64_t i = 0; i < count; ++i) {
    const Expr& unit = units[below(4)];
    const Expr size = unit * (1 + below(6));
    problem.buffers.push_back({"", size, i, i + 1 + (below(5) == 0 ? below(12) : 0), 64});
  }
  return problem;
}

void BM_Plan(benchmark::State& state, Strategy strategy) {
  const Problem problem = Network(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(MakePlan(problem, strategy).value());
}
BENCHMARK_CAPTURE(BM_Plan, arena, Strategy::kArena)
    ->Arg(1000)
    ->Arg(10000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Plan, tokens, Strategy::kTokens)
    ->Arg(1000)
    ->Arg(10000)
    ->Unit(benchmark::kMillisecond);

// A new shape's offsets. Real models have some tens to hundreds of buffers.
void BM_Place(benchmark::State& state) {
  const Problem problem = Network(state.range(0));
  const Placer placer = Placer::Create(MakePlan(problem).value()).value();
  const Bindings dims = {{"batch", 2}, {"seq", 77}};
  for (auto _ : state) benchmark::DoNotOptimize(placer.Place(dims).value());
  state.counters["over_peak"] = static_cast<double>(placer.Place(dims)->total()) /
                                static_cast<double>(PeakLiveBytes(problem.buffers, dims).value());
}
BENCHMARK(BM_Place)->Arg(100)->Arg(1000)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace weft::planner
