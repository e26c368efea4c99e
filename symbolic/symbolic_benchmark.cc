#include <benchmark/benchmark.h>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

void BM_SimplifyIndex(benchmark::State& state) {
  Facts facts;
  for (const char* name : {"i", "h", "w"}) facts.Assume(Ge(Expr::Symbol(name), 1));
  const Expr offset = *ParseExpr("((i//w//h*h + i//w%h)*w + i%w)*64");
  for (auto _ : state) benchmark::DoNotOptimize(facts.Simplify(offset));
}
BENCHMARK(BM_SimplifyIndex);

void BM_EvaluateHundredSizes(benchmark::State& state) {
  std::vector<Expr> sizes;
  for (int i = 1; i <= 100; ++i) {
    sizes.push_back(CeilDiv(Expr::Symbol("h"), 1 << i % 6) *
                    CeilDiv(Expr::Symbol("w"), 1 << i % 6) * i);
  }
  const Evaluator evaluator(sizes);
  const Bindings dims = {{"h", 224}, {"w", 333}};
  for (auto _ : state) benchmark::DoNotOptimize(evaluator.Evaluate(dims));
}
BENCHMARK(BM_EvaluateHundredSizes);

}  // namespace
}  // namespace weft
