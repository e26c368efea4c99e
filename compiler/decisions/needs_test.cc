#include "weft/compiler/decisions/needs.h"

#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

// Those of the input, in a graph that ends with `rest`.
Needs OfInput(const std::string& rest) {
  return FindNeeds(
      ir::ParseGraph("func(%x: f32[n]) { %a = neg(%x) " + rest + " return %y }").value(), {0})[0];
}

TEST(NeedsTest, PassBackFromTheOpThatHasThem) {
  EXPECT_NE(OfInput("%y = floor(%a)") & kStep, 0);
  EXPECT_NE(OfInput("%y = sin(%a)") & kAbsolute, 0);
  EXPECT_NE(OfInput("%y = log(%a)") & kSmall, 0);
  EXPECT_EQ(OfInput("%y = tanh(%a)"), 0);
}

TEST(NeedsTest, AnExponentialEndsTheNeedForSmallValues) {
  EXPECT_EQ(OfInput("%e = exp(%a) %y = log(%e)") & kSmall, 0);
}

}  // namespace
}  // namespace weft::compiler
