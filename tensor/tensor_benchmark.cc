// What the compiler does to a weight matrix of 384 columns.
#include <benchmark/benchmark.h>

#include "weft/tensor/compare.h"
#include "weft/tensor/random.h"
#include "weft/tensor/strided.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

constexpr int64_t kColumns = 384;

HostTensor Matrix(const benchmark::State& state) {
  return RandomTensor(DType::kF32, {Size(state), kColumns}, 1).value();
}

void BM_TransposeRows(benchmark::State& state) {
  const HostTensor source = Matrix(state);
  const int64_t rows = Size(state);
  HostTensor target = HostTensor::Zeros(DType::kF32, {kColumns, rows}).value();
  for (auto _ : state)
    StridedCopy({kColumns, rows}, source, {0, {1, kColumns}}, target, {0, {rows, 1}});
}
WEFT_GROWTH(BM_TransposeRows, 1536);

void BM_RowsToHalves(benchmark::State& state) {
  const HostTensor source = Matrix(state);
  for (auto _ : state) benchmark::DoNotOptimize(Convert(source, DType::kF16).value());
}
WEFT_GROWTH(BM_RowsToHalves, 1536);

void BM_CompareRows(benchmark::State& state) {
  const HostTensor source = Matrix(state);
  for (auto _ : state) benchmark::DoNotOptimize(CompareTensors(source, source).value());
}
WEFT_GROWTH(BM_CompareRows, 1536);

}  // namespace
}  // namespace weft
