#include <benchmark/benchmark.h>

#include "weft/tensor/strided.h"

namespace weft {
namespace {

void BM_Transpose(benchmark::State& state) {
  const int64_t n = state.range(0);
  const HostTensor source = *HostTensor::Zeros(DType::kF32, {n, n});
  HostTensor target = *HostTensor::Zeros(DType::kF32, {n, n});
  for (auto _ : state) StridedCopy({n, n}, source, {0, {1, n}}, target, {0, {n, 1}});
  state.SetBytesProcessed(state.iterations() * n * n * 4);
}
BENCHMARK(BM_Transpose)->Arg(384)->Arg(1536);

}  // namespace
}  // namespace weft
