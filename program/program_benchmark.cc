#include <benchmark/benchmark.h>

#include "absl/strings/str_cat.h"
#include "weft/program/file.h"
#include "weft/program/sample_program.h"
#include "weft/testing/growth.h"

namespace weft {
namespace {

// Each step has a weight of 64 KiB, and one in ten a kernel of its own, as in a real model.
Program WithSteps(int64_t steps) {
  Program program = SampleProgram();
  StepList& list = program.regions[0].main;
  for (int i = 0; i < steps; ++i) {
    if (i % 10 == 0)
      program.kernels.kernels.push_back({absl::StrCat("k", i), std::string(4000, ' ')});
    const std::string name = absl::StrCat("/encoder/layer.", i, "/MatMul");
    const Expr rows = program.inputs[0].shape[0] + i % 40;
    list.steps.push_back(
        {i / 10, name, {2, static_cast<int>(list.tensors.size())}, {rows}, rows * 6});
    list.tensors.push_back({name, StepList::Role::kWeight, DType::kU8, 1 << 16,
                            SharedBytes::FromString(std::string(1 << 16, 'w'))});
  }
  return program;
}

void BM_WriteSteps(benchmark::State& state) {
  const Program program = WithSteps(Size(state));
  for (auto _ : state) benchmark::DoNotOptimize(SerializeProgram(program).value());
}
WEFT_GROWTH(BM_WriteSteps, 200);

void BM_ReadSteps(benchmark::State& state) {
  const std::string bytes = SerializeProgram(WithSteps(Size(state))).value();
  for (auto _ : state) benchmark::DoNotOptimize(ParseProgram({bytes, nullptr}).value());
}
WEFT_GROWTH(BM_ReadSteps, 200);

}  // namespace
}  // namespace weft
