// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ResizeTest, LinearFollowsItsCoordinateMode) {
  EXPECT_OK(
      Gives({"Resize", {Floats({0, 3}, {1, 2}), Floats({}), Floats({1, 2})}, {{"mode", "linear"}}},
            Floats({0, 0.75, 2.25, 3}, {1, 4})));
  EXPECT_OK(Gives({"Resize",
                   {Floats({0, 3}, {1, 2}), Floats({}), Floats({1, 2})},
                   {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}}},
                  Floats({0, 1, 2, 3}, {1, 4})));
}

TEST(ResizeTest, NearestFollowsItsRounding) {
  EXPECT_OK(
      Gives({"Resize", {Ramp({1, 4}), Floats({}), Floats({1, 0.5})}}, Floats({0, 2}, {1, 2})));
  EXPECT_OK(
      Gives({"Resize", {Ramp({1, 4}), Floats({}), Floats({1, 0.5})}, {{"nearest_mode", "ceil"}}},
            Floats({1, 3}, {1, 2})));
  EXPECT_THAT(
      RunOp({"Resize", {Ramp({1, 4}), Floats({}), Floats({1, 0.5})}, {{"nearest_mode", "up"}}}),
      FailsWith("unknown nearest_mode"));
}

}  // namespace
}  // namespace weft
