#include <benchmark/benchmark.h>

#include "weft/ir/builder.h"
#include "weft/texture/assign.h"

namespace weft::texture {
namespace {

void BM_AssignChain(benchmark::State& state) {
  ir::Builder builder;
  ir::Value x = builder.Input(
      "x", {DType::kF32, {Expr::Symbol("n"), 30, Expr::Symbol("h"), Expr::Symbol("w")}});
  std::vector<Kernel> kernels;
  for (int i = 0; i < state.range(0); ++i) {
    const ir::NodeId input = x.id();
    x = -x;
    kernels.push_back({x.id(), true, {{input, i % 10 != 0}}});
  }
  const std::vector<int> axes(builder.graph().size(), 1);
  for (auto _ : state) benchmark::DoNotOptimize(AssignScopes(builder.graph(), kernels, axes, {}));
}
BENCHMARK(BM_AssignChain)->Arg(100)->Arg(1000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::texture
