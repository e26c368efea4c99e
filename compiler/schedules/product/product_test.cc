// What a GPU needs of products, as far as it shows without one.
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// Layers like a sentence encoder's, and like the last of an image model's.
constexpr const char* kLayers = R"(
  func(%x: f32[batch, seq, 384], %image: f32[batch, 256, h, w]) {
    %up: f32[384, 1536] = const random
    %down: f32[1536, 384] = const random
    %wide = matmul(%x, %up)
    %y = matmul(%wide, %down)
    %f: f32[512, 256, 3, 3] = const random
    %z = conv(%image, %f) {strides = [2, 2], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
    return %y, %z
  })";

// The lines of each loop that has multiply-adds, less those of the loops within it.
std::vector<std::string> HotLoops(const std::string& source) {
  std::vector<std::string> hot;
  std::vector<std::pair<size_t, std::string>> open;  // The indent and the lines of each.
  for (const absl::string_view line : absl::StrSplit(source, '\n')) {
    const size_t indent = line.find_first_not_of(' ');
    if (!open.empty() && indent == open.back().first) {
      if (std::regex_search(open.back().second, std::regex(R"(a\d+ \+= .* \* )")))
        hot.push_back(open.back().second);
      open.pop_back();
    }
    if (absl::StrContains(line, "for (")) open.emplace_back(indent, "");
    if (!open.empty()) absl::StrAppend(&open.back().second, line, "\n");
  }
  return hot;
}

class ProductTest : public testing::TestWithParam<std::string> {
 protected:
  Program program_ = Compile(ir::ParseGraph(kLayers).value(), {GetParam()}).value();
};

INSTANTIATE_TEST_SUITE_P(Targets, ProductTest, testing::Values("gpu", "adreno", "mali"));

TEST_P(ProductTest, EachLaunchHasEnoughWorkItemsFromSixteenTokensOn) {
  for (const int64_t seq : {16, 17, 50, 128, 384, 5000}) {
    int launches = 0;
    for (const StepList::Step& step : program_.regions[0].main.steps) {
      const int64_t side = seq < 384 ? 14 : 100;
      const int64_t items =
          Evaluate(step.work_items, {{"batch", 1}, {"seq", seq}, {"h", side}, {"w", side}}).value();
      if (items == 0 || program_.kernels.kernels[step.kernel].name.starts_with("pack")) continue;
      ++launches;
      EXPECT_GE(items, 2048) << step.label << " at " << seq;
    }
    EXPECT_EQ(launches, 3);
  }
}

TEST_P(ProductTest, NoHotLoopDividesByARunTimeValueAndNoArrayIsPrivate) {
  const std::string source = SourceOf(program_);
  const std::vector<std::string> loops = HotLoops(source);
  // Each kind of product has two variants, and the matrix products may share theirs.
  EXPECT_GE(loops.size(), 4);
  for (const std::string& loop : loops)
    EXPECT_FALSE(std::regex_search(loop, std::regex(R"( [/%] \D|floor_div\(.*, \D)"))) << loop;
  EXPECT_FALSE(absl::StrContains(source, "  union {"));
}

// Neighbouring items take neighbouring columns, and so read neighbouring addresses of these.
TEST_P(ProductTest, WeightsInBuffersStayRowMajorAndAreSharedByTheVariants) {
  const ir::Graph graph = ir::ParseGraph(kLayers).value();
  const Program program = Compile(graph, {.target = GetParam(), .textures = false}).value();
  int checked = 0;
  for (const StepList::Tensor& tensor : program.regions[0].main.tensors) {
    if (tensor.name != "up") continue;
    ++checked;
    const auto is_up = [](const ir::Node& node) { return node.name == "up"; };
    EXPECT_TRUE(tensor.data.view == std::ranges::find_if(graph.nodes(), is_up)->value.bytes());
  }
  EXPECT_EQ(checked, 1);
}

}  // namespace
}  // namespace weft
