#include "weft/ir/passes/passes.h"
#include "weft/testing/graphs.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

TEST(FoldViewsTest, CancelsInverseTransposesAndReshapes) {
  EXPECT_THAT(RunPass(FoldViews, R"(
    func(%x: f32[n, 4, 2]) {
      %a = transpose(%x) {perm = [1, 2, 0]}
      %b = transpose(%a) {perm = [2, 0, 1]}
      %c = reshape(%b) {shape = [8 * n]}
      %d = reshape(%c) {shape = [n, 4, 2]}
      return %d
    })"),
              IsGraph("func(%x: f32[n, 4, 2]) { return %x }"));
}

TEST(FoldViewsTest, KeepsViewsThatMoveElementsWithinOneShape) {
  const std::string text = R"(
    func(%x: f32[n, n]) {
      %a = transpose(%x) {perm = [1, 0]}
      %b = slice(%a) {starts = [n - 1, 0], steps = [-1, 1], shape = [n, n]}
      return %b
    })";
  EXPECT_THAT(RunPass(FoldViews, text), IsGraph(text));
}

}  // namespace
}  // namespace weft::ir
