// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(SignalTest, ADftOfADelayTurnsClockwise) {
  EXPECT_OK(Gives({"DFT", {Floats({0, 1, 0, 0}, {1, 4, 1})}},
                  Floats({1, 0, 0, -1, -1, 0, 0, 1}, {1, 4, 2})));
  EXPECT_OK(Gives({"DFT", {Floats({0, 1, 0, 0}, {1, 4, 1})}, {{"onesided", 1}}},
                  Floats({1, 0, 0, -1, -1, 0}, {1, 3, 2})));
}

TEST(SignalTest, AWindowIsPeriodicUnlessToldOtherwise) {
  EXPECT_OK(Gives({"HannWindow", {Scalar(DType::kI64, 4)}}, Floats({0, 0.5, 1, 0.5})));
  EXPECT_OK(Gives({"HannWindow", {Scalar(DType::kI64, 4)}, {{"periodic", 0}}},
                  Floats({0, 0.75, 0.75, 0})));
}

}  // namespace
}  // namespace weft
