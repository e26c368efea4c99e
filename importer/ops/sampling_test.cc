// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(SamplingTest, GridSampleInterpolatesAndPads) {
  EXPECT_OK(Gives({"GridSample",
                   {Floats({1, 2, 3, 4}, {1, 1, 2, 2}), Floats({0, 0, -1, -1, 5, 5}, {1, 1, 3, 2})},
                   {{"align_corners", 1}}},
                  Floats({2.5, 1, 0}, {1, 1, 1, 3})));
  EXPECT_OK(Gives({"GridSample",
                   {Floats({1, 2, 3, 4}, {1, 1, 2, 2}), Floats({5, 5}, {1, 1, 1, 2})},
                   {{"padding_mode", "border"}}},
                  Floats({4}, {1, 1, 1, 1})));
}

TEST(SamplingTest, RoiAlignAveragesItsSamples) {
  EXPECT_OK(Gives(
      {"RoiAlign", {Floats({1, 2, 3, 4}, {1, 1, 2, 2}), Floats({0, 0, 2, 2}, {1, 4}), Longs({0})}},
      Floats({2.5}, {1, 1, 1, 1})));
}

}  // namespace
}  // namespace weft
