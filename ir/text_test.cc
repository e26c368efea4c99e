#include "weft/ir/text.h"

#include "weft/testing/random_graph.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

absl::Status Body(const std::string& body) {
  return ParseGraph("func(%x: f32[n, 4], %i: i64[n, 4]) {\n" + body + "\nreturn %y }").status();
}

TEST(TextTest, PrintsWhatItParsed) {
  const std::string text = R"(func(%"input 0": f32["a b", 2], %"0": bool[]) {
  require "a b" <= 512 "too \"long\""
  %0: f32[2, 2] = const [0.100000001, -inf, nan, 1.00000002e+30]
  %1: f32["a b", 2] = matmul(%"input 0", %0)
  %2: i64[("a b" + 1)//2] = iota
  %3: f16[2, 2] = cast(%0)
  %4: f32[2, "a b"] = transpose(%1) {perm = [1, 0]}
  return "the result" = %4, same = %"0"
}
)";
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(text));
  EXPECT_EQ(ToString(graph), text);
}

TEST(TextTest, RandomGraphsRoundTrip) {
  for (int seed = 0; seed < 100; ++seed) {
    ASSERT_OK_AND_ASSIGN(const Graph graph, RandomGraph(seed, 8, /*control=*/seed % 2 == 0));
    ASSERT_OK_AND_ASSIGN(const Graph parsed, ParseGraph(ToString(graph)));
    ASSERT_EQ(ToString(parsed), ToString(graph)) << "seed " << seed;
  }
}

TEST(TextTest, RefusesIllTypedGraphs) {
  EXPECT_THAT(Body("%y = matmul(%x, %x) %z = add(%y)"),
              FailsWith("line 2: add cannot take 1 operands"));
  EXPECT_THAT(Body("%y = add(%x, %i)"), FailsWith("dtypes differ: float32 and int64"));
  EXPECT_THAT(Body("%y = exp(%i)"), FailsWith("exp does not take int64"));
  EXPECT_THAT(Body("%y: f32[4, 4, n] = exp(%x)"), FailsWith("the type is f32[n, 4]"));
  EXPECT_THAT(Body("%y = transpose(%x) {perm = [0, 0]}"), FailsWith("not a permutation"));
  EXPECT_THAT(Body("%y = transpose(%x)"), FailsWith("needs the attribute perm"));
  EXPECT_THAT(Body("%y = reshape(%x) {shape = [4 * n + 1]}"), FailsWith("cannot reshape"));
  EXPECT_THAT(Body("%y = broadcast(%x) {shape = [n, 8]}"), FailsWith("cannot broadcast"));
  EXPECT_THAT(Body("%y = slice(%x) {starts = [0, 2], steps = [1, 1], shape = [n, 3]}"),
              FailsWith("out of range"));
  EXPECT_THAT(Body("%w: f32[5, 2] = const [1] %y = matmul(%x, %w)"),
              FailsWith("inner dims differ: [n, 4] and [5, 2]"));
}

TEST(TextTest, RefusesUndefinedThings) {
  EXPECT_THAT(Body("%y = exp(%z)"), FailsWith("%z is not defined"));
  EXPECT_THAT(Body("%y = softmax(%x)"), FailsWith("unknown op"));
  EXPECT_THAT(Body("%y: i64[m] = iota"), FailsWith("\"m\" is not a dim of any input"));
  EXPECT_THAT(Body("%y: f32[3] = const [1, 2]"), FailsWith("too few values"));
  EXPECT_THAT(ParseGraph("func(%x: f32[]) { return a = %x, a = %x }"),
              FailsWith("two outputs are named"));
}

}  // namespace
}  // namespace weft::ir
