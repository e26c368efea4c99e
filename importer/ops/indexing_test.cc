// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(IndexingTest, NegativeIndicesCountFromTheEnd) {
  EXPECT_OK(Gives({"Gather", {Ramp({3, 2}), Longs({-1, 0})}}, Floats({4, 5, 0, 1}, {2, 2})));
  EXPECT_OK(Gives({"GatherElements", {Ramp({2, 2}), Longs({-1, 0}, {2, 1})}, {{"axis", 1}}},
                  Floats({1, 2}, {2, 1})));
  EXPECT_OK(Gives({"GatherND", {Ramp({2, 2}), Longs({1, -2}, {1, 2})}}, Floats({2})));
  EXPECT_OK(Gives({"Slice", {Ramp({5}), Longs({-1}), Longs({-100}), Longs({0}), Longs({-2})}},
                  Floats({4, 2, 0})));
}

TEST(IndexingTest, AnIndexOutOfRangeIsAnError) {
  EXPECT_THAT(RunOp({"Gather", {Ramp({3}), Longs({3})}}), FailsWith("out of range"));
}

TEST(IndexingTest, PadsInEachMode) {
  EXPECT_OK(Gives({"Pad", {Floats({1, 2, 3}), Longs({2, 1})}}, Floats({0, 0, 1, 2, 3, 0})));
  EXPECT_OK(Gives({"Pad", {Floats({1, 2, 3}), Longs({2, 1})}, {{"mode", "reflect"}}},
                  Floats({3, 2, 1, 2, 3, 2})));
  EXPECT_OK(Gives({"Pad", {Floats({1, 2, 3}), Longs({2, 1})}, {{"mode", "edge"}}},
                  Floats({1, 1, 1, 2, 3, 3})));
  EXPECT_OK(Gives({"Pad", {Floats({1, 2, 3}), Longs({2, 1})}, {{"mode", "wrap"}}},
                  Floats({2, 3, 1, 2, 3, 1})));
}

TEST(IndexingTest, TriluMovesItsDiagonal) {
  EXPECT_OK(
      Gives({"Trilu", {Ramp({2, 3}), Scalar(DType::kI64, 1)}}, Floats({0, 1, 2, 0, 0, 5}, {2, 3})));
}

}  // namespace
}  // namespace weft
