#include "weft/runtime/diagnostics.h"
#include "weft/runtime/sample_programs.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

NamedTensors Inputs(int64_t trips) {
  return {{"x", HostTensor::Zeros(DType::kF32, {2, 64}).value()},
          {"trips", HostTensor::OfInts(DType::kI64, {trips}).Reshaped({})}};
}

TEST(ControllerTest, RunsARegionOnceForEachTrip) {
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(LoopProgram()));
  for (const int64_t trips : {0, 1, 700, 3}) {
    ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run(Inputs(trips)));
    EXPECT_EQ(outputs[0].ToDoubles(), std::vector<double>(128, trips));
    EXPECT_EQ(LastRun(session).kernel_launches, trips);
  }
}

TEST(ControllerTest, ChecksTheInputsFirst) {
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(LoopProgram()));
  EXPECT_THAT(session.Run(Inputs(-1)), FailsWith("trips is negative"));
  EXPECT_EQ(LastRun(session).kernel_launches, 0);
}

TEST(ControllerTest, ASlotThatWasDroppedIsAnError) {
  Program program = LoopProgram();
  program.control.value().instructions[1].drops = {0};
  ASSERT_OK_AND_ASSIGN(Session session, StartSample(program));
  EXPECT_THAT(session.Run(Inputs(1)), FailsWith("an empty slot"));
}

}  // namespace
}  // namespace weft
