// What the compiler decides. The tests in //testing check what its kernels compute.
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "weft/compiler/assembly/packing.h"
#include "weft/compiler/decisions/layout.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/composites.h"
#include "weft/ir/text.h"
#include "weft/tensor/random.h"
#include "weft/testing/random_graph.h"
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

TEST(FusionTest, AttentionIsOneProjectionAndOneKernelUnlessItsSharesAreRead) {
  ir::Builder builder;
  const ir::Value x = builder.Input("x", {DType::kF32, {9, 8}});
  const auto project = [&](uint32_t seed) {
    return SwapAxes(
        Reshape(MatMul(x, builder.Constant(RandomTensor(DType::kF32, {8, 8}, seed).value())),
                {9, 2, 4}),
        0, 1);
  };
  const ir::Value shares = ir::Softmax(MatMul(project(1), SwapAxes(project(2), 1, 2)), {-1});
  builder.graph().AddOutput("y", MatMul(shares, project(3)).id());
  EXPECT_THAT(Steps(CompileGraph(builder.graph())),
              ElementsAre(HasSubstr("matmul"), HasSubstr("attention")));
  builder.graph().AddOutput("shares", shares.id());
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
  ASSERT_THAT(Steps(program), ElementsAre("matmul y"));
  EXPECT_EQ(program.regions[0].main.steps[0].tensors.size(), 2);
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

TEST(CompilerTest, EqualKernelsAndWeightsAreKeptOnce) {
  const Program program = CompileText(R"(
    func(%x: f32[n, 32]) {
      %w: f32[32, 32] = const random
      %a = matmul(%x, %w)
      %b = matmul(%a, %w)
      return %b
    })");
  EXPECT_EQ(program.regions[0].main.steps.size(), 2);
  EXPECT_EQ(program.kernels.kernels.size(), 1);
  EXPECT_EQ(std::ranges::count(program.regions[0].main.tensors, StepList::Role::kWeight,
                               &StepList::Tensor::role),
            1);
}

TEST(CompilerTest, NoNameFromTheModelReachesTheSource) {
  EXPECT_THAT(
      SourceOf(CompileText(
          R"(func(%secret1: f32[secret2, 4]) { %secret3 = exp(%secret1) return secret4 = %secret3 })")),
      testing::AllOf(HasSubstr("__kernel"), Not(HasSubstr("secret"))));
}

TEST(CompilerTest, NoBarrierIsInsideABranch) {
  int barriers = 0;
  for (int seed = 0; seed < 150; ++seed) {
    const Program program =
        Compile(RandomGraph(seed, 7).value(), {seed % 2 == 0 ? "gpu" : "mali"}).value();
    std::vector<bool> is_branch;  // For each open block.
    for (absl::string_view line : absl::StrSplit(SourceOf(program), '\n')) {
      line = absl::StripLeadingAsciiWhitespace(line);
      if (absl::StartsWith(line, "}")) is_branch.pop_back();
      if (absl::EndsWith(line, "{"))
        is_branch.push_back(absl::StartsWith(line, "if ") || absl::StartsWith(line, "} else"));
      if (!absl::StartsWith(line, "barrier(")) continue;
      ++barriers;
      ASSERT_THAT(is_branch, testing::Each(false)) << "seed " << seed;
    }
  }
  EXPECT_GT(barriers, 100);
}

TEST(LayoutTest, ChannelsAreLastBetweenConvolutions) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[n, 2, w]) {
      %a = exp(%x)
      %b = window_max(%a) {window = 1, strides = 1, dilations = 1, low = 0, high = 0}
      %c = exp(%b)
      %d = exp(%c)
      return %d
    })")
                              .value();
  std::vector<Dims> orders;
  for (const compiler::Layout& layout : compiler::AssignLayouts(graph))
    orders.push_back(layout.order);
  EXPECT_THAT(orders, ElementsAre(Dims{0, 1, 2}, Dims{0, 2, 1}, Dims{0, 2, 1}, Dims{0, 2, 1},
                                  Dims{0, 1, 2}));
}

TEST(LayoutTest, PacksPanelsAndFillsTheLastWithZeros) {
  const HostTensor matrix = HostTensor::OfInts(DType::kI32, {1, 2, 3, 4, 5, 6}).Reshaped({2, 3});
  EXPECT_THAT(compiler::Pack(matrix, {{1, 0}, 1, 2})->ToDoubles(),
              ElementsAre(1, 2, 4, 5, 3, 0, 6, 0));
}

}  // namespace
}  // namespace weft
