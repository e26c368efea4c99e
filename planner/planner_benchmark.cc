// Planning once, placing at each new shape, and packing fixed sizes.
#include <benchmark/benchmark.h>

#include <random>

#include "weft/planner/arena_size.h"
#include "weft/planner/packer.h"
#include "weft/planner/planner.h"
#include "weft/planner/sample_problems.h"
#include "weft/testing/growth.h"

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

void BM_PlanArena(benchmark::State& state) {
  const Problem problem = Network(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(MakePlan(problem, Strategy::kArena).value());
}
WEFT_GROWTH(BM_PlanArena, 300);

void BM_PlanTokens(benchmark::State& state) {
  const Problem problem = Network(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(MakePlan(problem, Strategy::kTokens).value());
}
WEFT_GROWTH(BM_PlanTokens, 300);

void BM_Place(benchmark::State& state) {
  const Problem problem = Network(Size(state));
  const Placer placer = Placer::Create(MakePlan(problem).value()).value();
  const Bindings dims = {{"batch", 2}, {"seq", 77}};
  state.counters["over_peak"] = static_cast<double>(placer.Place(dims)->total()) /
                                static_cast<double>(PeakLiveBytes(problem.buffers, dims).value());
  for (auto _ : state) benchmark::DoNotOptimize(placer.Place(dims).value());
}
WEFT_GROWTH(BM_Place, 100);

void BM_PackToThePeak(benchmark::State& state) {
  std::vector<Buffer> buffers = Network(Size(state)).buffers;
  for (Buffer& buffer : buffers)
    buffer.size = Evaluate(buffer.size, {{"batch", 2}, {"seq", 64}}).value();
  const PackOptions options = {.capacity = PeakLiveBytes(buffers, {}).value()};
  for (auto _ : state) benchmark::DoNotOptimize(Pack(buffers, options).value());
}
WEFT_GROWTH(BM_PackToThePeak, 100);

void BM_ArenaSize(benchmark::State& state) {
  const Plan plan = MakePlan(Network(Size(state))).value();
  const Bindings dims = {{"batch", 2}, {"seq", 77}};
  Expr size;
  for (auto _ : state) size = ArenaSize(plan).value();
  state.counters["over_placed"] = static_cast<double>(Evaluate(size, dims).value()) /
                                  static_cast<double>(Placer::Create(plan)->Place(dims)->total());
}
WEFT_GROWTH(BM_ArenaSize, 300);

// Twenty problems with no byte to spare, and a second for each.
void BM_PackCutSquares(benchmark::State& state) {
  constexpr int64_t kSide = 1024;
  for (auto _ : state) {
    for (int seed = 1000; seed < 1020; ++seed) {
      const std::vector<Buffer> buffers = CutSquare(kSide, static_cast<int>(state.range(0)), seed);
      const int64_t height = Pack(buffers, {.time_limit = std::chrono::seconds(1)})->total();
      state.counters["solved"] += height == kSide ? 1 : 0;
    }
  }
}
BENCHMARK(BM_PackCutSquares)->Arg(100)->Arg(200)->Arg(400)->Iterations(1);

}  // namespace
}  // namespace weft::planner
