// The memory of a session.
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/sample_programs.h"
#include "weft/tensor/compare.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// Two of its three activations of 256*n bytes are live at once.
Program Chain() { return ChainProgram(4); }

absl::Status RunAndCompare(Session& session, int64_t n) {
  Dims x(64 * n);
  Dims y(64 * n);
  for (int64_t i = 0; i < 64 * n; ++i) y[i] = (x[i] = i % 7) + 1 + 2 + 3 + 4;
  const auto matrix = [&](const Dims& values) {
    return HostTensor::OfInts(DType::kF32, values).Reshaped({n, 64});
  };
  WEFT_ASSIGN_OR_RETURN(const auto outputs, session.Run({{"x", matrix(x)}}));
  return CompareTensors(outputs[0], matrix(y)).status();
}

int64_t Allocations(const Session& session) {
  return session.model().device().counters().allocations;
}

// A CPU's kernels use such tensors where they lie, if they are aligned well enough.
TEST(MemoryTest, LargeTensorsMayLieAnywhereAndOutputsStayTheCallers) {
  constexpr int64_t kCount = int64_t{64} * 2048;
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(Chain()));
  std::vector<HostTensor> kept;
  for (int shift = 0; shift <= 64; ++shift) {
    const std::vector<float> values(kCount, static_cast<float>(shift));
    std::string memory(shift, '\0');
    memory.append(reinterpret_cast<const char*>(values.data()), 4 * kCount);
    ASSERT_OK_AND_ASSIGN(const HostTensor x,
                         HostTensor::FromBytes(DType::kF32, {2048, 64},
                                               {absl::string_view(memory).substr(shift), nullptr}));
    ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run({{"x", x}}));
    ASSERT_TRUE(outputs[0].IsUniform());
    ASSERT_EQ(outputs[0].GetInt(0), shift + 10);
    if (shift % 8 == 0) kept.push_back(outputs[0]);
  }
  for (size_t i = 0; i < kept.size(); ++i) EXPECT_EQ(kept[i].GetInt(kCount - 1), 8 * i + 10);
}

TEST(MemoryTest, WhatIsReportedIsWhatIsAllocated) {
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(Chain()));
  EXPECT_EQ(session.memory(), MemoryUse());
  ASSERT_OK_AND_ASSIGN(const MemoryUse needed, session.model().MemoryAt({{"n", 10}}));
  EXPECT_EQ(needed, (MemoryUse{5120, 5120}));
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
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(Chain()));
  ASSERT_OK(session.Reserve({{"n", 1000}}));
  const int64_t before = Allocations(session);
  for (int64_t i = 0; i <= 1000; ++i)
    ASSERT_OK(session.Run({{"x", HostTensor::Zeros(DType::kF32, {i * 37 % 1001, 64}).value()}}));
  EXPECT_EQ(Allocations(session), before);
}

TEST(MemoryTest, TheArenaAndTheWeightsSplitAtTheLargestAllocation) {
  opencl::DeviceInfo small = TestDevice()->info();
  small.max_allocation = 20000;
  ASSERT_OK_AND_ASSIGN(Session session,
                       StartSample(Chain(), opencl::Device::Open(small, {}).value()));
  EXPECT_GT(LoadedProgram::Of(session.model()).main(0).weights().value()->bytes(),
            small.max_allocation);
  for (const int64_t n : {1, 30, 78, 41}) EXPECT_OK(RunAndCompare(session, n)) << n;
  EXPECT_GT(session.memory().arena_bytes, small.max_allocation);
  EXPECT_THAT(RunAndCompare(session, 79),
              FailsWith("takes 20224 bytes, but the largest allocation is 19968"));
  EXPECT_OK(RunAndCompare(session, 5));
}

TEST(MemoryTest, PoisonExposesATensorThatIsNeverWritten) {
  Program program = Chain();
  program.regions[0].main.steps[1].work_items = 0;
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(program));
  EXPECT_THAT(RunAndCompare(session, 2), FailsWith("nan"));
}

}  // namespace
}  // namespace weft
