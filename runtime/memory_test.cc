#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/session.h"
#include "weft/tensor/compare.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// Three activations of 256*n bytes are live at once, and each weight takes 16 KiB.
constexpr const char* kChain = R"(
  func(%x: f32[n, 64]) {
    %u: f32[64, 64] = const random
    %v: f32[64, 64] = const random
    %a = matmul(%x, %u)
    %b = matmul(%a, %v)
    %c = matmul(%b, %u)
    %d = matmul(%c, %v)
    %y = add(%d, %a)
    return %y
  })";

absl::Status RunAndCompare(Session& session, int64_t n) {
  const ir::Graph graph = ir::ParseGraph(kChain).value();
  const NamedTensors inputs = RandomInputs(graph, {{"n", n}}).value();
  WEFT_ASSIGN_OR_RETURN(const auto outputs, session.Run(inputs));
  return CompareTensors(outputs[0], ir::Interpret(graph, inputs).value()[0]).status();
}

int64_t Allocations(const Session& session) {
  return session.model().device().counters().allocations;
}

TEST(MemoryTest, WhatIsReportedIsWhatIsAllocated) {
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(CompileText(kChain).value()));
  EXPECT_EQ(session.memory(), MemoryUse());
  ASSERT_OK_AND_ASSIGN(const MemoryUse needed, session.model().MemoryAt({{"n", 10}}));
  EXPECT_EQ(needed, (MemoryUse{7680, 5120}));
  ASSERT_OK(RunAndCompare(session, 10));
  EXPECT_EQ(session.memory(), needed);
  ASSERT_OK(RunAndCompare(session, 3));
  EXPECT_EQ(session.memory(), needed);
  session.Trim();
  EXPECT_EQ(session.memory(), MemoryUse());
  ASSERT_OK(RunAndCompare(session, 3));
  EXPECT_EQ(session.memory(), session.model().MemoryAt({{"n", 3}}).value());
}

TEST(MemoryTest, AfterTheLargestShapeAThousandOthersAllocateNothing) {
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(CompileText(kChain).value()));
  ASSERT_OK(session.Reserve({{"n", 1000}}));
  const int64_t before = Allocations(session);
  for (int64_t i = 0; i <= 1000; ++i)
    ASSERT_OK(session.Run({{"x", HostTensor::Zeros(DType::kF32, {i * 37 % 1001, 64}).value()}}));
  EXPECT_EQ(Allocations(session), before);
}

TEST(MemoryTest, TheArenaAndTheWeightsSplitAtTheLargestAllocation) {
  opencl::DeviceInfo small = TestDevice()->info();
  small.max_allocation = 20000;
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(CompileText(kChain).value(),
                                                     opencl::Device::Open(small, {}).value()));
  EXPECT_GT(LoadedOf(session.model()).weights().value()->bytes(), small.max_allocation);
  for (const int64_t n : {1, 30, 78, 41}) EXPECT_OK(RunAndCompare(session, n)) << n;
  EXPECT_GT(session.memory().arena_bytes, 2 * small.max_allocation);
  EXPECT_THAT(RunAndCompare(session, 79),
              FailsWith("takes 20224 bytes, but the largest allocation is 19968"));
  EXPECT_OK(RunAndCompare(session, 5));
}

TEST(MemoryTest, PoisonExposesATensorThatIsNeverWritten) {
  Program program = CompileText(kChain).value();
  program.steps[1].work_items = 0;
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(program));
  EXPECT_THAT(RunAndCompare(session, 2), FailsWith("nan"));
}

}  // namespace
}  // namespace weft
