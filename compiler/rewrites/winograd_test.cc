#include "weft/compiler/rewrites/winograd.h"

#include "weft/ir/rounding.h"
#include "weft/testing/graphs.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

// The one weight that is not zero is the first tap.
std::string Convolution(const std::string& stride) {
  return R"(
    func(%x: f32[n, 1, 8, 8]) {
      %w: f32[1, 1, 3, 3] = const [4, 0, 0, 0, 0, 0, 0, 0, 0]
      %y = conv(%x, %w) {dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1, strides = )" +
         stride + "} return %y }";
}

std::string Rewritten(const std::string& text, const Profile& profile, bool tolerant = true) {
  const auto pass = [&](ir::Graph graph) {
    graph.SetMarks(graph.size() - 1, ir::Rounding{.winograd = tolerant}.marks());
    return UseWinograd(std::move(graph), profile);
  };
  return RunPass(pass, text);
}

Profile FreeTransforms() { return {.winograd_tiles = {2}, .winograd_weight_bytes = 64}; }

TEST(WinogradTest, AConvolutionBecomesAProductBetweenTwoTransforms) {
  EXPECT_THAT(Rewritten(Convolution("[1, 1]"), FreeTransforms()), IsGraph(R"(
    func(%x: f32[n, 1, 8, 8]) {
      %w: f32[16, 1, 1] = const [4, -2, -2, -0.0, -2, 1, 1, 0, -2, 1, 1, 0, -0.0, 0, 0, 0]
      %patches = winograd_input(%x) {tile = 2, low = [1, 1], size = [8, 8]}
      %products = matmul(%patches, %w)
      %y = winograd_output(%products) {tile = 2, shape = [n, 1, 8, 8]}
      return %y
    })"));
}

TEST(WinogradTest, LeavesWhatIsStridedIntolerantDearerOrTooLarge) {
  EXPECT_THAT(Rewritten(Convolution("[2, 2]"), FreeTransforms()), IsGraph(Convolution("[2, 2]")));
  const std::string text = Convolution("[1, 1]");
  EXPECT_THAT(Rewritten(text, FreeTransforms(), /*tolerant=*/false), IsGraph(text));
  Profile dear = FreeTransforms();
  dear.winograd_transform_cost = 1;
  EXPECT_THAT(Rewritten(text, dear), IsGraph(text));
  Profile small = FreeTransforms();
  small.winograd_weight_bytes = 63;
  EXPECT_THAT(Rewritten(text, small), IsGraph(text));
}

}  // namespace
}  // namespace weft::compiler
