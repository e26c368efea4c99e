// Choosing the scopes of a network's tensors, and packing a filter's weights as texels.
#include <benchmark/benchmark.h>

#include "weft/ir/builder.h"
#include "weft/testing/growth.h"
#include "weft/texture/assign.h"

namespace weft::texture {
namespace {

void BM_AssignKernels(benchmark::State& state) {
  ir::Builder builder;
  ir::Value x = builder.Input(
      "x", {DType::kF32, {Expr::Symbol("n"), 30, Expr::Symbol("h"), Expr::Symbol("w")}});
  std::vector<Kernel> kernels;
  for (int i = 0; i < Size(state); ++i) {
    const ir::NodeId input = x.id();
    x = -x;
    kernels.push_back({x.id(), true, {{input, i % 10 != 0}}});
  }
  const std::vector<int> axes(builder.graph().size(), 1);
  for (auto _ : state) benchmark::DoNotOptimize(AssignScopes(builder.graph(), kernels, axes, {}));
}
WEFT_GROWTH(BM_AssignKernels, 100);

void BM_PackFilters(benchmark::State& state) {
  const HostTensor weights = HostTensor::Zeros(DType::kF32, {Size(state), 128, 3, 3}).value();
  for (auto _ : state) benchmark::DoNotOptimize(PackTexels(weights, 0).value());
}
WEFT_GROWTH(BM_PackFilters, 128);

}  // namespace
}  // namespace weft::texture
