#include "weft/compiler/pipeline.h"
#include "weft/ir/composites.h"
#include "weft/ir/text.h"
#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Program CompileGraph(const ir::Graph& graph) { return Compile(graph, {"cpu"}).value(); }
Program CompileText(const std::string& text) { return CompileGraph(ir::ParseGraph(text).value()); }

// "<schedule> <what it writes>" for each step.
std::vector<std::string> Steps(const Program& program) {
  std::vector<std::string> steps;
  for (const StepList::Step& step : program.regions[0].main.steps) {
    const std::string& name = program.kernels.kernels[step.kernel].name;
    steps.push_back(name.substr(0, name.find('_')) + " " + step.label);
  }
  return steps;
}

TEST(FusionTest, ConsumersAndViewsJoinAProduct) {
  EXPECT_THAT(Steps(CompileText(R"(
    func(%x: f32[n, 32]) {
      %w: f32[32, 32] = const random
      %y = matmul(%x, %w)
      %gate = tanh(%y)
      %gated = mul(%y, %gate)
      %sum = add(%gated, %x)
      %heads = reshape(%sum) {shape = [n, 4, 8]}
      %out = transpose(%heads) {perm = [1, 0, 2]}
      return %out
    })")),
              ElementsAre("matmul out"));
}

TEST(FusionTest, ATensorThatTwoKernelsReadIsStoredButAMaskIsNot) {
  EXPECT_THAT(Steps(CompileText(R"(
    func(%x: f32[n, 8], %ids: i64[n, 8]) {
      %shared = exp(%x)
      %mask: bool[n, 8] = cast(%ids)
      %a = select(%mask, %shared, %x)
      %b = select(%mask, %x, %shared)
      return %a, %b
    })")),
              ElementsAre("elementwise shared", "elementwise a", "elementwise b"));
}

TEST(FusionTest, AttentionIsOneProjectionAndOneKernelUnlessItsWeightsAreRead) {
  ir::Builder builder;
  const ir::Value x = builder.Input("x", {DType::kF32, {9, 8}});
  const auto project = [&](uint32_t seed) {
    return SwapAxes(
        Reshape(MatMul(x, builder.Constant(RandomTensor(DType::kF32, {8, 8}, seed).value())),
                {9, 2, 4}),
        0, 1);
  };
  const ir::Value weights = ir::Softmax(MatMul(project(1), SwapAxes(project(2), 1, 2)), {-1});
  builder.graph().AddOutput("y", MatMul(weights, project(3)).id());
  EXPECT_THAT(Steps(CompileGraph(builder.graph())),
              ElementsAre(HasSubstr("matmul"), HasSubstr("attention")));
  builder.graph().AddOutput("weights", weights.id());
  EXPECT_THAT(Steps(CompileGraph(builder.graph())), Not(testing::Contains(HasSubstr("attention"))));
}

TEST(FusionTest, SoftmaxAndNormalisationAreOneKernelEach) {
  ir::Builder builder;
  const ir::Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("n"), 8, Expr::Symbol("m")}});
  builder.graph().AddOutput("y", Softmax(Gelu(Standardize(x + 1.0, {1}, 1e-5), false), {2}).id());
  EXPECT_EQ(CompileGraph(builder.graph()).regions[0].main.steps.size(), 2);
}

TEST(FusionTest, OneTensorAsBothOperandsIsOneArgumentAndNoCopy) {
  const Program program = CompileText(
      "func(%x: f32[n, k]) { %t = transpose(%x) {perm = [1, 0]} %y = matmul(%x, %t) return %y }");
  ASSERT_THAT(Steps(program), ElementsAre("matmul y", "dots y", "parts y"));
  for (const StepList::Step& step : program.regions[0].main.steps)
    EXPECT_EQ(step.tensors.size(), 2);
  EXPECT_TRUE(CompileText("func(%x: f32[n, k]) { %t = transpose(%x) {perm = [1, 0]} return %t }")
                  .regions[0]
                  .main.steps[0]
                  .is_copy);
}

TEST(FusionTest, KernelsStayWithinTheArgumentLimits) {
  ir::Builder builder;
  std::vector<ir::Value> parts;
  for (int i = 0; i < 300; ++i)
    parts.push_back(builder.Input(absl::StrCat("x", i), {DType::kF32, {Expr::Symbol("n")}}));
  ir::Value sum = parts[0];
  for (const ir::Value part : parts) sum = sum + part;
  builder.graph().AddOutput("sum", sum.id());
  builder.graph().AddOutput("all", Concat(parts, 0).id());
  const Program program = CompileGraph(builder.graph());
  for (const StepList::Step& step : program.regions[0].main.steps) {
    EXPECT_LE(2 * step.tensors.size() + step.scalars.size() + 3, 128);
  }
}

}  // namespace
}  // namespace weft
