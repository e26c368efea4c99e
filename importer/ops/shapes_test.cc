// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ShapesTest, ReshapeCopiesAZeroAndInfersAMinusOne) {
  EXPECT_OK(Gives({"Reshape", {Ramp({2, 2, 3}), Longs({0, -1})}}, Ramp({2, 6})));
  EXPECT_THAT(RunOp({"Reshape", {Ramp({2, 3}), Longs({-1, -1})}}), FailsWith("Reshape"));
}

TEST(ShapesTest, AxesMayBeNegative) {
  EXPECT_OK(Gives({"Unsqueeze", {Ramp({2}), Longs({-1, 0})}}, Ramp({1, 2, 1})));
  EXPECT_OK(Gives({"Flatten", {Ramp({2, 2, 3})}, {{"axis", -1}}}, Ramp({4, 3})));
  EXPECT_OK(Gives({"Shape", {Ramp({2, 1, 3})}, {{"end", -1}}}, Longs({2, 1})));
}

TEST(ShapesTest, ElementsMoveAsTheSpecificationSays) {
  EXPECT_OK(Gives({"Tile", {Floats({1, 2}), Longs({2})}}, Floats({1, 2, 1, 2})));
  EXPECT_OK(
      Gives({"Expand", {Floats({1, 2}, {2, 1}), Longs({1, 2})}}, Floats({1, 1, 2, 2}, {2, 2})));
  EXPECT_OK(Gives({"DepthToSpace", {Ramp({1, 8, 1, 1})}, {{"blocksize", 2}}},
                  Floats({0, 2, 4, 6, 1, 3, 5, 7}, {1, 2, 2, 2})));
  EXPECT_OK(Gives({"DepthToSpace", {Ramp({1, 8, 1, 1})}, {{"blocksize", 2}, {"mode", "CRD"}}},
                  Ramp({1, 2, 2, 2})));
}

}  // namespace
}  // namespace weft
