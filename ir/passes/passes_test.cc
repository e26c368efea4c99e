#include "weft/ir/passes/passes.h"

#include "weft/ir/interpreter.h"
#include "weft/tensor/random.h"
#include "weft/testing/graphs.h"
#include "weft/testing/random_graph.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

TEST(FoldConstantsTest, FoldsChains) {
  EXPECT_THAT(RunPass(FoldConstants, R"(
    func() {
      %a: f32[2] = const [1, 2]
      %b: f32[1] = const [10]
      %c = broadcast(%b) {shape = [2]}
      %d = mul(%a, %c)
      return %d
    })"),
              IsGraph("func() { %d: f32[2] = const [10, 20] return %d }"));
}

TEST(FoldConstantsTest, LeavesWhatWouldGrowOrFail) {
  const std::string text = R"(
    func() {
      %a: f32[2, 1] = const [1, 2]
      %big = broadcast(%a) {shape = [2, 100000]}
      %grown = neg(%big)
      %i: i64[1, 1] = const [2]
      %outside = gather(%a, %i) {axes = [-1, 1]}
      return %grown, %outside
    })";
  EXPECT_THAT(RunPass(FoldConstants, text), IsGraph(text));
}

TEST(FoldShapesTest, TurnsShapeArithmeticIntoExpressions) {
  EXPECT_THAT(
      RunPass(FoldShapes, R"(
    func(%x: f32[n, m]) {
      %s: i64[2] = dims {values = [n, m]}
      %c: i64[1] = const [-1]
      %all = concat(%s, %c) {axis = 0}
      %marks: i64[3] = const [-1]
      %unknown = eq(%all, %marks)
      %threes: i64[3] = const [3]
      %known = select(%unknown, %threes, %all)
      %count = reduce_prod(%known) {axes = [0]}
      return %count
    })"),
      IsGraph("func(%x: f32[n, m]) { %y: i64[1] = dims {values = [3 * n * m]} return %y }"));
}

TEST(FoldShapesTest, DivisionTruncatesAsTheOpDoes) {
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(
    func(%x: f32[n]) {
      %a: i64[] = dims {values = [n - 7]}
      %b: i64[] = const [3]
      %q = div(%a, %b)
      %r = rem(%a, %b)
      return %q, %r
    })"));
  ASSERT_OK_AND_ASSIGN(const Graph folded, FoldShapes(graph));
  ASSERT_EQ(folded[folded.outputs()[0].node].op, Op::kDims);
  for (int n = 0; n < 15; ++n) {
    ASSERT_OK_AND_ASSIGN(const auto outputs,
                         Interpret(folded, {{"x", *HostTensor::Zeros(DType::kF32, {n})}}));
    EXPECT_EQ(outputs[0].GetInt(0), (n - 7) / 3);
    EXPECT_EQ(outputs[1].GetInt(0), (n - 7) % 3);
  }
}

TEST(FoldShapesTest, LeavesArithmeticOnData) {
  const std::string text = "func(%x: i64[2]) { %y = add(%x, %x) return %y }";
  EXPECT_THAT(RunPass(FoldShapes, text), IsGraph(text));
  EXPECT_THAT(RunPass(EliminateDeadCode, text), IsGraph(text));
}

TEST(DeadCodeTest, KeepsInputsAndChecks) {
  EXPECT_THAT(
      RunPass(EliminateDeadCode, R"(
    func(%x: f32[n], %y: f32[m]) {
      %dead = add(%x, %y)
      return %y
    })"),
      IsGraph(
          R"(func(%x: f32[n], %y: f32[m]) { require n == m "shapes differ: [n] and [m]" return %y })"));
}

TEST(SimplifyTest, KeepsTheResultsOfRandomGraphs) {
  for (int seed = 0; seed < 150; ++seed) {
    ASSERT_OK_AND_ASSIGN(const Graph graph, RandomGraph(seed, 8));
    ASSERT_OK_AND_ASSIGN(const Graph simple, Simplify(graph));
    ASSERT_OK_AND_ASSIGN(
        const NamedTensors inputs,
        RandomInputs(graph, {{"n", 1 + seed % 2}, {"h", 1 + seed % 5}, {"w", 1 + seed % 7}}));
    ASSERT_OK_AND_ASSIGN(const auto expected, Interpret(graph, inputs));
    ASSERT_OK_AND_ASSIGN(const auto actual, Interpret(simple, inputs));
    ASSERT_EQ(actual, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace weft::ir
