#include "absl/strings/str_cat.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

constexpr const char* kWindow =
    "{strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}";

// Two convolutions read one tensor, and the second adds the first.
Program Compiled(const std::string& sides, const CompileOptions& options) {
  const std::string text =
      absl::StrCat("func(%x: f32[1, 64, ", sides, R"(]) {
      %f: f32[64, 64, 3, 3] = const random
      %g: f32[64, 64, 3, 3] = const random
      %a = conv(%x, %f) )",
                   kWindow, "%b = conv(%x, %g) ", kWindow, "%y = add(%a, %b) return %y }");
  return Compile(ir::ParseGraph(text).value(), options).value();
}

TEST(BandsTest, TemporariesAreASmallPartOfALargeImage) {
  for (const std::string& target : BuiltInProfileNames()) {
    const Program program = Compiled("h, w", {target});
    int temporaries = 0;
    for (const StepList::Tensor& tensor : program.regions[0].main.tensors) {
      if (!tensor.name.ends_with("/patches") && !tensor.name.ends_with("/products")) continue;
      ++temporaries;
      EXPECT_LT(Evaluate(tensor.size, {{"h", 1080}, {"w", 1920}}).value(),
                1080 * 1920 * 64 * 4 / 8);
    }
    EXPECT_EQ(temporaries, 4) << target;
  }
}

TEST(BandsTest, AnImageThatIsAlwaysSmallHasNone) {
  const Program program = Compiled("16, 16", {"cpu"});
  EXPECT_EQ(program.regions[0].main.steps.size(), 6);
  for (const StepList::Step& step : program.regions[0].main.steps) EXPECT_FALSE(step.bands);
}

TEST(BandsTest, ATuningNamesTheWholeTensor) {
  const Program program = Compiled("400, 400", {"cpu"});
  const StepList::Step& product = program.regions[0].main.steps[1];
  EXPECT_TRUE(product.bands);
  EXPECT_EQ(product.tuning_key, "matmul f32[36, 100, 100, 64] f32[36, 64, 64]");
}

}  // namespace
}  // namespace weft
