// What a compiler asks about a model's sizes and a kernel's indices.
#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

// The bytes of the tensors of an image model, which halves its sides five times.
std::vector<Expr> Sizes(int64_t count) {
  std::vector<Expr> sizes;
  for (int64_t i = 1; i <= count; ++i)
    sizes.push_back(CeilDiv(Expr::Symbol("h"), 1 << i % 6) *
                    CeilDiv(Expr::Symbol("w"), 1 << i % 6) * i);
  return sizes;
}

Facts Positive() {
  Facts facts;
  for (const char* name : {"i", "h", "w"}) facts.Assume(Ge(Expr::Symbol(name), 1));
  return facts;
}

void BM_SimplifyIndices(benchmark::State& state) {
  const Facts facts = Positive();
  const Expr offset = ParseExpr("(i//w//h*h + i//w%h)*w + i%w").value();
  for (auto _ : state) {
    for (int64_t k = 1; k <= Size(state); ++k) benchmark::DoNotOptimize(facts.Simplify(offset * k));
  }
}
WEFT_GROWTH(BM_SimplifyIndices, 100);

// Each check of a graph is first tried against those before it, and then becomes a fact.
void BM_ProveAndAssumeChecks(benchmark::State& state) {
  const std::vector<Expr> sizes = Sizes(Size(state));
  for (auto _ : state) {
    Facts facts = Positive();
    for (const Expr& size : sizes) {
      if (!facts.Proves(Le(size, 1 << 30))) facts.Assume(Le(size, 1 << 30));
    }
  }
}
WEFT_GROWTH(BM_ProveAndAssumeChecks, 20);

void BM_EvaluateSizes(benchmark::State& state) {
  const Evaluator evaluator(Sizes(Size(state)));
  const Bindings dims = {{"h", 224}, {"w", 333}};
  for (auto _ : state) benchmark::DoNotOptimize(evaluator.Evaluate(dims).value());
}
WEFT_GROWTH(BM_EvaluateSizes, 300);

void BM_PrintAndParseSizes(benchmark::State& state) {
  const std::vector<Expr> sizes = Sizes(Size(state));
  for (auto _ : state) {
    for (const Expr& size : sizes) benchmark::DoNotOptimize(ParseExpr(ToString(size)).value());
  }
}
WEFT_GROWTH(BM_PrintAndParseSizes, 300);

}  // namespace
}  // namespace weft
