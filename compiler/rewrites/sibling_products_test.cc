#include "weft/compiler/rewrites/sibling_products.h"

#include "weft/testing/graphs.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

constexpr const char* kStart = R"(
  func(%x: f32[n, 2], %other: f32[n, 2]) {
    %wq: f32[2, 1] = const [1, 2]
    %wk: f32[2, 1] = const [3, 4]
    %wv: f32[2, 2] = const [5, 6, 7, 8]
    %q = matmul(%x, %wq)
    %k = matmul(%x, %wk))";

std::string With(const char* rest) { return std::string(kStart) + rest + "}"; }

TEST(SiblingProductsTest, ThreeProjectionsAndTheirBiasesBecomeSlicesOfOne) {
  EXPECT_THAT(RunPass(MergeSiblingProducts, With(R"(
    %p = matmul(%x, %wv)
    %b: f32[1, 2] = const [10, 20]
    %spread = broadcast(%b) {shape = [n, 2]}
    %v = add(%p, %spread)
    return %q, %k, %v)")),
              IsGraph(R"(
    func(%x: f32[n, 2], %other: f32[n, 2]) {
      %w: f32[2, 4] = const [1, 3, 5, 6, 2, 4, 7, 8]
      %p = matmul(%x, %w)
      %b: f32[1, 4] = const [0, 0, 10, 20]
      %spread = broadcast(%b) {shape = [n, 4]}
      %all = add(%p, %spread)
      %q = slice(%all) {starts = [0, 0], steps = [1, 1], shape = [n, 1]}
      %k = slice(%all) {starts = [0, 1], steps = [1, 1], shape = [n, 1]}
      %v = slice(%all) {starts = [0, 2], steps = [1, 1], shape = [n, 2]}
      return %q, %k, %v
    })"));
}

TEST(SiblingProductsTest, LeavesTwoProjectionsAndSharedWeights) {
  for (const std::string& text :
       {With("%v = matmul(%other, %wv) return %q, %k, %v"),
        With("%v = matmul(%x, %wv) %u = matmul(%other, %wv) return %q, %k, %v, %u")})
    EXPECT_THAT(RunPass(MergeSiblingProducts, text), IsGraph(text));
}

}  // namespace
}  // namespace weft::compiler
