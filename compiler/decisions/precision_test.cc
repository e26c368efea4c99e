#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::UnorderedElementsAre;

constexpr const char* kModel = R"(
  func(%x: f32[n, 16]) {
    %w1: f32[16, 16] = const random
    %w2: f32[16, 16] = const random
    %w3: f32[16, 16] = const [100000]
    %first = matmul(%x, %w1)
    %second = matmul(%first, %w2)
    %third = matmul(%second, %w3)
    %squares = mul(%third, %third)
    %sum = reduce_sum(%squares) {axes = [1]}
    %sums = broadcast(%sum) {shape = [n, 16]}
    %fourth = matmul(%sums, %w1)
    %lowest: f32[1, 1] = const [-3e38]
    %mask = broadcast(%lowest) {shape = [n, 16]}
    %masked = add(%fourth, %mask)
    %y = matmul(%masked, %w1)
    return %y
  })";

absl::StatusOr<std::vector<std::string>> Halves(const std::vector<std::string>& keep) {
  WEFT_ASSIGN_OR_RETURN(
      const Program program,
      Compile(ir::ParseGraph(kModel).value(), {.target = "cpu", .fp16 = true, .keep_fp32 = keep}));
  std::vector<std::string> names;
  for (const StepList::Tensor& tensor : program.regions[0].main.tensors) {
    if (tensor.dtype == DType::kF16) names.push_back(tensor.name);
  }
  return names;
}

TEST(PrecisionTest, SumsMasksAndHugeWeightsStayFloat) {
  EXPECT_THAT(Halves({}).value(), UnorderedElementsAre("w1", "w2", "first", "second"));
}

TEST(PrecisionTest, AKeptNodeKeepsItsOperandsAndItsResult) {
  EXPECT_THAT(Halves({"sec*"}).value(), UnorderedElementsAre("w1"));
  EXPECT_THAT(Halves({"nothing"}), FailsWith("no node matches \"nothing\""));
}

TEST(PrecisionTest, ATableOfEmbeddingsIsHalvedThoughANormFollows) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%ids: i64[n, 64]) {
      %table: f32[2000, 64] = const random
      %x = gather(%table, %ids) {axes = [-1, 1]}
      %squares = mul(%x, %x)
      %sum = reduce_sum(%squares) {axes = [1]}
      %y = sqrt(%sum)
      return %y
    })")
                              .value();
  const Program program = Compile(graph, {.target = "cpu", .fp16 = true}).value();
  EXPECT_EQ(
      std::ranges::count(program.regions[0].main.tensors, DType::kF16, &StepList::Tensor::dtype),
      1);
}

TEST(PrecisionTest, ATestForNaNEndsAtAttentionButNotAtALayer) {
  const auto uses_winograd = [](const std::string& other) {
    const std::string text = R"(
      func(%x: f32[1, 64, 16, 16]) {
        %w: f32[64, 64, 3, 3] = const random
        %c = conv(%x, %w) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
        %keys = reshape(%c) {shape = [2, 32, 256]}
        %other: )" + other + R"( = const random
        %scores = matmul(%keys, %other)
        %y = eq(%scores, %scores)
        return %y
      })";
    const Program program = Compile(ir::ParseGraph(text).value(), {"cpu"}).value();
    return SourceOf(program).find("winograd_in") != std::string::npos;
  };
  EXPECT_TRUE(uses_winograd("f32[2, 256, 8]"));
  EXPECT_FALSE(uses_winograd("f32[256, 8]"));
}

}  // namespace
}  // namespace weft
