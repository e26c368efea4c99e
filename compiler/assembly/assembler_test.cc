#include "weft/compiler/assembly/assembler.h"

#include "weft/compiler/pipeline.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/text.h"
#include "weft/program/memory_report.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

constexpr int64_t kPart = 16;

// The sum of a vector in two launches, as docs/extending.md describes.
Schedule SplitSum(const Task& task) {
  const Expr length = task.operand(0).type.shape[0];
  const Expr parts = CeilDiv(length, kPart);
  const auto sum_part = [=](Emitter& emitter, const Index& part, const Cooperation&) {
    Code& code = emitter.code();
    const Expr end = code.Size(length);
    const Val total = Variable(code, Literal(DType::kF32, 0), 1);
    code.For("k", part[0] * kPart, Min(part[0] * kPart + kPart, end), end, [&](const Expr& k) {
      MultiplyAdd(code, total, emitter.Emit(emitter.anchor().operands[0], {k}),
                  Literal(DType::kF32, 1));
    });
    emitter.Temporary(0).Store(part, total);
  };
  const auto sum_parts = [=](Emitter& emitter) {
    Code& code = emitter.code();
    const Index item = code.WorkItem();
    const Val total = Variable(code, Literal(DType::kF32, 0), 1);
    code.For("k", code.Size(parts), [&](const Expr& k) {
      MultiplyAdd(code, total, emitter.Temporary(0).Load({k}), Literal(DType::kF32, 1));
    });
    emitter.Finish(item, total);
  };
  Launch first = SweepLaunch(task, "parts", {{parts}, Layout::RowMajor(1)}, length, sum_part);
  first.output = 0;

  Schedule schedule = ScheduleRows(task);
  const Expr is_short = IsAtMost(task, length, kPart);
  schedule.variants[0].runs = is_short;
  schedule.variants.push_back({.launches = {first, {"total", {{1}, 2}, parts, sum_parts}},
                               .tensors = {.temporaries = {{DType::kF32, {parts}}}},
                               .runs = 1 - is_short});
  return schedule;
}

class AssemblerTest : public testing::TestWithParam<std::string> {};

TEST_P(AssemblerTest, AVariantOfTwoLaunchesPassesATemporaryBetweenThem) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[n]) {
      %e = exp(%x)
      %sum = reduce_sum(%e) {axes = [0]}
      %y = sqrt(%sum)
      return %y
    })")
                              .value();
  ASSERT_OK_AND_ASSIGN(const Program program,
                       Compile(graph, {}, BuiltInProfile(GetParam()).value(), SplitSum));
  const StepList& list = program.regions[0].main;
  ASSERT_EQ(list.steps.size(), 3);
  EXPECT_EQ(program.kernels.kernels[list.steps[2].kernel].work_group_size, 2);
  // The temporary is an activation, which takes memory only where its variant runs.
  EXPECT_EQ(ReportMemory(program, {{"n", 16}}).value().peak_live_bytes, 0);
  EXPECT_EQ(ReportMemory(program, {{"n", 256}}).value().peak_live_bytes, 64);
  EXPECT_OK(ProgramMatches(graph, program, {{{"n", 1000}}, {{"n", 0}}, {{"n", 16}}, {{"n", 17}}}));
}

INSTANTIATE_TEST_SUITE_P(Targets, AssemblerTest, testing::Values("cpu", "gpu"));

}  // namespace
}  // namespace weft::compiler
