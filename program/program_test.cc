#include "weft/program/program.h"

#include "weft/program/sample_program.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

absl::Status ValidateAfter(void (*change)(Program&, StepList&)) {
  Program program = SampleProgram();
  change(program, program.regions[0].main);
  return Validate(program);
}

TEST(ProgramTest, ValidateFindsDanglingIndices) {
  EXPECT_OK(Validate(SampleProgram()));
  EXPECT_THAT(ValidateAfter([](Program&, StepList& list) { list.steps[0].tensors[1] = 5; }),
              FailsWith("step \"t\" lacks its kernel or a tensor"));
  EXPECT_THAT(ValidateAfter([](Program&, StepList& list) { list.steps[1].kernel = -1; }),
              FailsWith("step \"y\" lacks its kernel"));
  EXPECT_THAT(ValidateAfter([](Program&, StepList& list) { list.plan.orders[0] = {0, 0}; }),
              FailsWith("does not list each block once"));
  EXPECT_THAT(ValidateAfter([](Program& program, StepList&) { program.kernels.functions.clear(); }),
              FailsWith("lacks a function"));
}

TEST(ProgramTest, ValidateHoldsThePartsToEachOther) {
  EXPECT_THAT(ValidateAfter([](Program& program, StepList&) { program.regions.clear(); }),
              FailsWith("needs one region"));
  EXPECT_THAT(
      ValidateAfter([](Program& program, StepList&) { program.inputs[0].dtype = DType::kF64; }),
      FailsWith("with its inputs and outputs"));
  EXPECT_THAT(ValidateAfter([](Program& program, StepList& list) {
                program.regions[0].fallback.emplace(list).outputs.clear();
              }),
              FailsWith("a fallback has other"));
  EXPECT_THAT(ValidateAfter([](Program& program, StepList&) { program.control.emplace(); }),
              FailsWith("the control does not suit"));
}

TEST(ProgramTest, ALifeRunsFromTheFirstStepToTheLast) {
  const std::vector<planner::Buffer> lives = TensorBuffers(SampleProgram().regions[0].main);
  EXPECT_EQ(std::pair(lives[2].first_use, lives[2].last_use), (std::pair<int64_t, int64_t>(0, 1)));
  EXPECT_EQ(std::pair(lives[3].first_use, lives[3].last_use), (std::pair<int64_t, int64_t>(1, 1)));
}

}  // namespace
}  // namespace weft
