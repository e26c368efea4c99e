// What holds of every program that the compiler makes.
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/random_graph.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::Not;

Program CompileGraph(const ir::Graph& graph) { return Compile(graph, {"cpu"}).value(); }
Program CompileText(const std::string& text) { return CompileGraph(ir::ParseGraph(text).value()); }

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

}  // namespace
}  // namespace weft
