#include <benchmark/benchmark.h>

#include "weft/ir/composites.h"
#include "weft/ir/passes/passes.h"

namespace weft::ir {
namespace {

void BM_BuildAndSimplify(benchmark::State& state) {
  for (auto _ : state) {
    Builder builder;
    Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("batch"), Expr::Symbol("seq"), 64}});
    for (int i = 0; i < state.range(0); ++i) {
      x = Standardize(x + MatMul(Softmax(MatMul(x, SwapAxes(x, 1, 2)), {-1}), x), {-1}, 1e-5);
    }
    builder.graph().AddOutput("y", x.id());
    benchmark::DoNotOptimize(Simplify(builder.graph()).value());
  }
}
BENCHMARK(BM_BuildAndSimplify)->Arg(10)->Arg(100)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::ir
