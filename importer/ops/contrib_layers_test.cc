// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ContribLayersTest, EqualTheOpsThatTheyFuse) {
  EXPECT_OK(Gives({"com.microsoft.BiasGelu", {Floats({-2, 0}, {1, 2}), Floats({1, 1})}},
                  Floats({-0.158655, 0.841345}, {1, 2})));
  EXPECT_OK(Gives({"com.microsoft.FusedMatMul",
                   {Floats({1, 2}, {1, 2}), Ramp({2, 2})},
                   {{"alpha", 2.0F}, {"transB", 1}}},
                  Floats({4, 16}, {1, 2})));
  EXPECT_OK(Gives(
      {"com.microsoft.SkipLayerNormalization",
       {Floats({1, 2}, {1, 1, 2}), Floats({0, 5}, {1, 1, 2}), Floats({2, 2}), Floats({1, 1})}},
      Floats({-1, 3}, {1, 1, 2})));
}

}  // namespace
}  // namespace weft
