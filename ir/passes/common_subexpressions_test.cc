#include "weft/ir/passes/passes.h"
#include "weft/testing/graphs.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

TEST(CommonSubexpressionsTest, MergesEqualNodesAndNoOthers) {
  EXPECT_THAT(RunPass(EliminateCommonSubexpressions, R"(
    func(%x: f32[2]) {
      %c1: f32[2] = const [1, 0]
      %c2: f32[2] = const [1, 0]
      %c3: f32[2] = const [1, -0]
      %a = sub(%x, %c1)
      %b = sub(%x, %c2)
      %c = sub(%c2, %x)
      return %a, %b, %c, %c3
    })"),
              IsGraph(R"(
    func(%x: f32[2]) {
      %c1: f32[2] = const [1, 0]
      %c3: f32[2] = const [1, -0]
      %a = sub(%x, %c1)
      %c = sub(%c1, %x)
      return %a, %a, %c, %c3
    })"));
}

TEST(CommonSubexpressionsTest, KeepsNodesThatDifferInOrderOrAttributes) {
  const std::string text = R"(
    func(%x: f32[n, n], %y: f32[n, n]) {
      %a = sub(%x, %y)
      %b = sub(%y, %x)
      %c = reduce_sum(%x) {axes = [0]}
      %d = reduce_sum(%x) {axes = [1]}
      return %a, %b, %c, %d
    })";
  EXPECT_THAT(RunPass(EliminateCommonSubexpressions, text), IsGraph(text));
}

}  // namespace
}  // namespace weft::ir
