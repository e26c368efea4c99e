// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(NormalizationTest, EachTakesItsOwnAxes) {
  EXPECT_OK(Gives({"LayerNormalization", {Floats({1, 3, 10, 30}, {2, 2}), Floats({1, 2})}},
                  Floats({-1, 2, -1, 2}, {2, 2})));
  EXPECT_OK(Gives({"RMSNormalization", {Floats({3, -3}, {1, 2}), Floats({1, 2})}},
                  Floats({1, -2}, {1, 2})));
  EXPECT_OK(Gives({"InstanceNormalization",
                   {Floats({1, 3, 30, 10}, {1, 2, 2}), Floats({1, 2}), Floats({0, 5})}},
                  Floats({-1, 1, 7, 3}, {1, 2, 2})));
  EXPECT_OK(Gives({"LpNormalization", {Floats({3, 4}, {1, 2})}}, Floats({0.6, 0.8}, {1, 2})));
}

TEST(NormalizationTest, AGroupSharesItsStatistics) {
  const HostTensor x = Floats({1, 1, 3, 3, 10, 30, 30, 10}, {1, 4, 2});
  EXPECT_OK(Gives(
      {"GroupNormalization", {x, Floats({1, 2, 3, 4}), Floats({0, 0, 0, 1})}, {{"num_groups", 2}}},
      Floats({-1, -1, 2, 2, -3, 3, 5, -3}, {1, 4, 2})));
  EXPECT_OK(
      Gives({"GroupNormalization", {x, Floats({1, 2}), Floats({0, 1})}, {{"num_groups", 2}}, 18},
            Floats({-1, -1, 1, 1, -1, 3, 3, -1}, {1, 4, 2})));
  EXPECT_FALSE(RunOp({"GroupNormalization",
                      {x, Floats({1, 2, 3, 4}), Floats({0, 0, 0, 1})},
                      {{"num_groups", 3}}})
                   .ok());
}

TEST(NormalizationTest, BatchNormalizationUsesTheGivenStatistics) {
  EXPECT_OK(Gives(
      {"BatchNormalization",
       {Floats({5, 5}, {1, 2}), Floats({1, 2}), Floats({0, 1}), Floats({1, 2}), Floats({4, 9})}},
      Floats({2, 3}, {1, 2})));
}

}  // namespace
}  // namespace weft
