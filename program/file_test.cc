#include "weft/program/file.h"

#include "weft/program/sample_program.h"
#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using Role = StepList::Role;

std::string Bytes(const Program& program) {
  const std::string path = testing::TempDir() + "program.weft";
  EXPECT_OK(WriteProgram(program, path));
  return std::string(ReadFile(path).value().view);
}

absl::StatusOr<Program> Parse(const std::string& bytes) {
  return ParseProgram(SharedBytes::FromString(bytes));
}

TEST(ProgramFileTest, RoundTripsByteForByte) {
  const std::string bytes = Bytes(SampleProgram());
  ASSERT_OK_AND_ASSIGN(const Program read, Parse(bytes));
  EXPECT_EQ(Bytes(read), bytes);
  const StepList& list = read.regions.at(0).main;
  const StepList expected = SampleProgram().regions[0].main;
  EXPECT_EQ(list.tensors[4].data.view, "de");
  EXPECT_EQ(bytes.find("abc") % 4096, 0);
  EXPECT_EQ(list.steps[0].scalars, expected.steps[0].scalars);
  EXPECT_EQ(list.steps[0].faults, expected.steps[0].faults);
  EXPECT_EQ(list.checks[0].condition, expected.checks[0].condition);
  EXPECT_EQ(list.index_extents, expected.index_extents);
  EXPECT_TRUE(list.steps[1].is_copy);
  EXPECT_EQ(SourceOf(read), SourceOf(SampleProgram()));
}

TEST(ProgramFileTest, AFallbackSharesTheWeights) {
  Program program = SampleProgram();
  auto& [main, fallback] = program.regions[0];
  fallback = main;
  main.tensors[2] = {
      "t", Role::kActivation, DType::kF16, 48, {}, StepList::Scope::kTextureNhwc, 2, 3, 0};
  main.images = {{DType::kF16, 2, 4}};
  main.plan = planner::PlanUnshared({});
  const std::string bytes = Bytes(program);
  ASSERT_OK_AND_ASSIGN(const Program read, Parse(bytes));
  EXPECT_EQ(Bytes(read), bytes);
  const Region& region = read.regions.at(0);
  EXPECT_EQ(region.main.tensors[2].scope, StepList::Scope::kTextureNhwc);
  EXPECT_EQ(region.main.images[0].width, 4);
  EXPECT_EQ(region.fallback.value().tensors[1].data.view.data(),
            region.main.tensors[1].data.view.data());
}

TEST(ProgramFileTest, RefusesEveryTruncationAndEveryFlippedBit) {
  std::string bytes = Bytes(SampleProgram());
  for (size_t size = 8; size < bytes.size(); ++size)
    ASSERT_THAT(Parse(bytes.substr(0, size)), FailsWith("truncated"));
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    bytes[bit / 8] ^= 1 << bit % 8;
    ASSERT_FALSE(Parse(bytes).ok()) << bit;
    bytes[bit / 8] ^= 1 << bit % 8;
  }
  EXPECT_THAT(Parse(bytes + "x"), FailsWith("damaged"));
}

TEST(ProgramFileTest, SaysWhenAFileIsNewer) {
  std::string bytes = Bytes(SampleProgram());
  bytes[8] = 99;
  EXPECT_THAT(Parse(bytes), FailsWith("format version 99, which is newer"));
}

}  // namespace
}  // namespace weft
