#include "weft/program/file.h"

#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using Role = Program::Role;

Program Sample() {
  const Expr n = Expr::Symbol("n \xff");
  Program program = {.target = "cpu",
                     .needs_fp64 = true,
                     .inputs = {{"x", {n, 2}, 0}},
                     .outputs = {{"y", {CeilDiv(n, 2)}, 3}},
                     .checks = {{Le(n, 8), "too long"}},
                     .index_extents = {n * n},
                     .prelude = "// prelude"};
  program.tensors = {{"x", Role::kInput, DType::kF32, n * 8},
                     {"w", Role::kWeight, DType::kU8, 3, SharedBytes::FromString("abc")},
                     {"t", Role::kActivation, DType::kF16, n * 2},
                     {"y", Role::kOutput, DType::kI64, CeilDiv(n, 2) * 8},
                     {"v", Role::kWeight, DType::kU8, 2, SharedBytes::FromString("de")}};
  program.kernels = {{"k", "source", 64}};
  program.steps = {{0, "t", {2, 0, 1}, {n - 1}, n, {"fault"}, n * 2, false},
                   {0, "y", {3, 2, 4}, {}, 1, {}, 0, true}};
  program.plan = planner::PlanUnshared(TensorBuffers(program, Role::kActivation));
  return program;
}

std::string Bytes(const Program& program) {
  const std::string path = testing::TempDir() + "program.weft";
  EXPECT_OK(WriteProgram(program, path));
  return std::string(ReadFile(path).value().view);
}

absl::StatusOr<Program> Parse(const std::string& bytes) {
  return ParseProgram(SharedBytes::FromString(bytes));
}

TEST(ProgramFileTest, RoundTripsByteForByte) {
  const std::string bytes = Bytes(Sample());
  ASSERT_OK_AND_ASSIGN(const Program read, Parse(bytes));
  EXPECT_EQ(Bytes(read), bytes);
  EXPECT_EQ(read.tensors[4].data.view, "de");
  EXPECT_EQ(bytes.find("abc") % 4096, 0);
  EXPECT_EQ(read.steps[0].scalars, Sample().steps[0].scalars);
  EXPECT_EQ(read.steps[0].faults, Sample().steps[0].faults);
  EXPECT_EQ(read.checks[0].condition, Sample().checks[0].condition);
  EXPECT_EQ(read.index_extents, Sample().index_extents);
  EXPECT_TRUE(read.needs_fp64 && read.steps[1].is_copy);
}

TEST(ProgramFileTest, AFallbackSharesTheWeights) {
  Program program = Sample();
  program.fallback = {program};
  Program::Tensor& texture = program.tensors[2];
  texture = {"t", Role::kActivation, DType::kF16, 48, {}, Program::Scope::kTextureNhwc, 2, 3, 0};
  program.images = {{DType::kF16, 2, 4}};
  program.plan = planner::PlanUnshared({});
  const std::string bytes = Bytes(program);
  ASSERT_OK_AND_ASSIGN(const Program read, Parse(bytes));
  EXPECT_EQ(Bytes(read), bytes);
  EXPECT_EQ(read.tensors[2].scope, Program::Scope::kTextureNhwc);
  EXPECT_EQ(read.images[0].width, 4);
  EXPECT_EQ(read.fallback.at(0).tensors[1].data.view.data(), read.tensors[1].data.view.data());
}

TEST(ProgramFileTest, RefusesEveryTruncationAndEveryFlippedBit) {
  std::string bytes = Bytes(Sample());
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
  std::string bytes = Bytes(Sample());
  bytes[8] = 99;
  EXPECT_THAT(Parse(bytes), FailsWith("format version 99, which is newer"));
}

TEST(ProgramTest, ValidateFindsDanglingIndices) {
  Program program = Sample();
  program.steps[0].tensors[1] = 5;
  EXPECT_THAT(Validate(program), FailsWith("step \"t\" lacks its kernel or a tensor"));
  program = Sample();
  program.plan.orders[0] = {0, 0};
  EXPECT_THAT(Validate(program), FailsWith("does not list each block once"));
}

TEST(ProgramTest, ALifeRunsFromTheFirstStepToTheLast) {
  const std::vector<planner::Buffer> lives = TensorBuffers(Sample());
  EXPECT_EQ(std::pair(lives[2].first_use, lives[2].last_use), (std::pair<int64_t, int64_t>(0, 1)));
  EXPECT_EQ(std::pair(lives[3].first_use, lives[3].last_use), (std::pair<int64_t, int64_t>(1, 1)));
}

}  // namespace
}  // namespace weft
