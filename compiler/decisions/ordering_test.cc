#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

Program CompileBody(const std::string& body) {
  const std::string text = R"(
    func(%x: f32[n, 16]) {
      %w: f32[16, 16] = const random
      %a = matmul(%x, %w))" +
                           body + R"(
      %y = matmul(%last, %w)
      return %y
    })";
  return Compile(ir::ParseGraph(text).value(), {"cpu"}).value();
}

std::vector<std::string> Activations(const Program& program) {
  std::vector<std::string> names;
  for (const planner::Buffer& buffer :
       TensorBuffers(program.regions[0].main, StepList::Role::kActivation))
    names.push_back(buffer.name);
  return names;
}

TEST(InPlaceTest, AResidualIsWrittenOver) {
  const std::string body = "%b = matmul(%a, %w) %c = matmul(%b, %w) %last = add(%c, %a)";
  EXPECT_THAT(Activations(CompileBody(body)), ElementsAre("a", "b"));
}

TEST(InPlaceTest, ARowKernelWritesOverItsRows) {
  EXPECT_THAT(Activations(CompileBody(R"(
    %sum = reduce_sum(%a) {axes = [1]}
    %spread = broadcast(%sum) {shape = [n, 16]}
    %last = div(%a, %spread))")),
              ElementsAre("a"));
}

TEST(InPlaceTest, NotOverWhatIsReadElsewhere) {
  EXPECT_THAT(Activations(CompileBody("%b = matmul(%a, %w) %last = add(%b, %a)")),
              ElementsAre("a", "last"));
  EXPECT_THAT(Activations(CompileBody(R"(
    %back = slice(%a) {starts = [0, 15], steps = [1, -1], shape = [n, 16]}
    %last = add(%a, %back))")),
              ElementsAre("a", "last"));
}

TEST(OrderingTest, FinishesOneWideBranchBeforeItStartsAnother) {
  const Program program = CompileBody(R"(
    %u1: f32[16, 256] = const random
    %u2: f32[16, 256] = const random
    %down: f32[256, 16] = const random
    %wide1 = matmul(%a, %u1)
    %wide2 = matmul(%a, %u2)
    %narrow1 = matmul(%wide1, %down)
    %narrow2 = matmul(%wide2, %down)
    %last = add(%narrow1, %narrow2))");
  EXPECT_EQ(
      PeakLiveBytes(TensorBuffers(program.regions[0].main, StepList::Role::kActivation), {{"n", 1}})
          .value(),
      4 * (256 + 16 + 16));
}

}  // namespace
}  // namespace weft
