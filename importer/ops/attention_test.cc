// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(AttentionTest, EqualKeysGiveTheMeanOfTheValues) {
  EXPECT_OK(
      Gives({"Attention",
             {Ramp({1, 1, 2, 1}), Floats({0, 0}, {1, 1, 2, 1}), Floats({2, 4}, {1, 1, 2, 1})}},
            Floats({3, 3}, {1, 1, 2, 1})));
}

TEST(AttentionTest, ACausalQuerySeesNoLaterKey) {
  EXPECT_OK(Gives({"Attention",
                   {Ramp({1, 1, 2, 1}), Floats({0, 0}, {1, 1, 2, 1}), Floats({2, 4}, {1, 1, 2, 1})},
                   {{"is_causal", 1}}},
                  Floats({2, 3}, {1, 1, 2, 1})));
}

TEST(AttentionTest, AQuarterTurnPairsHalvesOrNeighbours) {
  EXPECT_OK(Gives(
      {"RotaryEmbedding",
       {Floats({1, 2, 3, 4}, {1, 1, 1, 4}), Floats({0, 0}, {1, 1, 2}), Floats({1, 1}, {1, 1, 2})}},
      Floats({-3, -4, 1, 2}, {1, 1, 1, 4})));
  EXPECT_OK(Gives(
      {"RotaryEmbedding",
       {Floats({1, 2, 3, 4}, {1, 1, 1, 4}), Floats({0, 0}, {1, 1, 2}), Floats({1, 1}, {1, 1, 2})},
       {{"interleaved", 1}}},
      Floats({-2, 1, -4, 3}, {1, 1, 1, 4})));
}

}  // namespace
}  // namespace weft
