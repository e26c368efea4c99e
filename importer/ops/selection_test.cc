// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(SelectionTest, TopKKeepsTheOrderOfTies) {
  EXPECT_OK(Gives({"TopK", {Floats({1, 7, 3, 7}), Longs({3})}, {}, 23, 1}, Longs({1, 3, 2})));
  EXPECT_OK(Gives({"TopK", {Floats({1, 7, 3, 7}), Longs({2})}, {{"largest", 0}}}, Floats({1, 3})));
}

TEST(SelectionTest, SizesFollowTheData) {
  EXPECT_OK(Gives({"NonZero", {Floats({0, 1, 1, 0}, {2, 2})}}, Longs({0, 1, 1, 0}, {2, 2})));
  EXPECT_OK(Gives({"Compress", {Floats({1, 2, 3}), Of(DType::kBool, {1, 0, 1})}}, Floats({1, 3})));
  EXPECT_OK(Gives({"Unique", {Floats({3, 1, 3, 2})}}, Floats({1, 2, 3})));
  EXPECT_OK(Gives({"Unique", {Floats({3, 1, 3, 2})}, {{"sorted", 0}}}, Floats({3, 1, 2})));
}

TEST(SelectionTest, UniqueOrdersRowsAsADictionaryDoes) {
  const HostTensor rows = Floats({2, 1, 1, 9, 2, 0, 1, 9}, {4, 2});
  EXPECT_OK(Gives({"Unique", {rows}, {{"axis", 0}}}, Floats({1, 9, 2, 0, 2, 1}, {3, 2})));
  EXPECT_OK(Gives({"Unique", {rows}, {{"axis", 0}}, 23, 2}, Longs({2, 0, 1, 0})));
  EXPECT_OK(Gives({"Unique", {rows}, {{"axis", 0}}, 23, 3}, Longs({2, 1, 1})));
}

TEST(SelectionTest, SuppressionNamesWhatIsWrongWithItsBoxes) {
  const HostTensor scores = Floats({0.5, 0.9}, {1, 1, 2});
  EXPECT_THAT(RunOp({"NonMaxSuppression", {Ramp({1, 2, 5}), scores, Longs({9})}}),
              FailsWith("a box needs 4 coordinates"));
  EXPECT_THAT(RunOp({"NonMaxSuppression", {Ramp({1, 3, 4}), scores, Longs({9})}}),
              FailsWith("each box needs one score"));
}

TEST(SelectionTest, SuppressionDropsWhatOverlapsABetterBox) {
  EXPECT_OK(Gives({"NonMaxSuppression",
                   {Floats({0, 0, 2, 2, 0, 0, 2, 1.9, 5, 5, 6, 6}, {1, 3, 4}),
                    Floats({0.5, 0.9, 0.1}, {1, 1, 3}), Longs({9}), Floats({0.5})}},
                  Longs({0, 0, 1, 0, 0, 2}, {2, 3})));
}

}  // namespace
}  // namespace weft
