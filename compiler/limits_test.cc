// Graphs that are small to write down, and would be vast to carry out naively.
#include "weft/compiler/pipeline.h"
#include "weft/ir/builder.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

int64_t WeightBytes(const Program& program) {
  int64_t bytes = 0;
  for (const StepList::Tensor& tensor : program.regions[0].main.tensors)
    bytes += std::ssize(tensor.data.view);
  return bytes;
}

TEST(LimitsTest, ALongChainDoesNotOverflowTheStack) {
  ir::Builder builder;
  ir::Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("n")}});
  for (int i = 0; i < 100000; ++i) x = Unary(ir::Op::kSin, x);
  builder.graph().AddOutput("y", x.id());
  EXPECT_OK(CompileToBytes(builder.graph(), {}));
}

absl::StatusOr<Program> CompileDoubledConstant(int times) {
  ir::Builder builder;
  ir::Value x = builder.Constant(HostTensor::OfDoubles(DType::kF32, {1, 2}));
  for (int i = 0; i < times; ++i) x = ir::Concat({x, -x}, 0);
  builder.graph().AddOutput("y", x.id());
  return Compile(builder.graph(), {});
}

TEST(LimitsTest, FoldingLeavesAConstantThatKeepsDoublingToTheDevice) {
  ASSERT_OK_AND_ASSIGN(const Program program, CompileDoubledConstant(26));
  EXPECT_LT(WeightBytes(program), 32 << 20);
}

TEST(LimitsTest, AConstantThatDoublesBeyondWhatKernelsIndexIsRefused) {
  EXPECT_THAT(CompileDoubledConstant(40), FailsWith("kernels index at most"));
}

TEST(LimitsTest, SourceDoesNotDoubleWithEachJoinOfATensorToItself) {
  for (const DType dtype : {DType::kF32, DType::kI32}) {
    ir::Builder builder;
    ir::Value x = builder.Input("x", {dtype, {Expr::Symbol("n")}});
    for (int i = 0; i < 24; ++i) x = ir::Concat({x, x}, 0);
    builder.graph().AddOutput("y", x.id());
    ASSERT_OK_AND_ASSIGN(const std::string bytes, CompileToBytes(builder.graph(), {}));
    EXPECT_LT(bytes.size(), 1 << 20);
  }
}

TEST(LimitsTest, FoldingLeavesALargeProductToTheDevice) {
  const auto steps = [](const std::string& side) {
    const std::string text = "func() { %a: f32[" + side + ", " + side +
                             "] = const random %y = matmul(%a, %a) return %y }";
    const Program program = Compile(ir::ParseGraph(text).value(), {}).value();
    EXPECT_TRUE(program.regions[0].main.steps.empty());
    return program.setup.value_or(StepList()).steps.size();
  };
  EXPECT_EQ(steps("16"), 0);
  EXPECT_EQ(steps("1024"), 1);
}

TEST(LimitsTest, TextCannotAskForAnyAmountOfMemory) {
  EXPECT_THAT(ir::ParseGraph("func() { %a: f32[100000, 10000] = const [1] return %a }"),
              FailsWith("the constants take more than"));
  EXPECT_THAT(ir::ParseGraph("func(%x: f32[4294967296, 4294967296]) { return %x }"),
              FailsWith("overflows"));
}

}  // namespace
}  // namespace weft
