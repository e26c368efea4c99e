// Expected values are worked out from the specification.
#include <cmath>
#include <numbers>
#include <vector>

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

// The first length is a product with a table, and the second a fast transform.
TEST(SignalTest, AnImaginaryDelayGivesTheRootsOfUnityTimesI) {
  for (const int length : {12, 401}) {
    for (const int inverse : {0, 1}) {
      std::vector<double> delay(2 * static_cast<size_t>(length));
      delay[3] = inverse != 0 ? length : 1;
      std::vector<double> roots;
      for (int bin = 0; bin < length; ++bin) {
        const double angle = (inverse != 0 ? 2 : -2) * std::numbers::pi * bin / length;
        roots.insert(roots.end(), {-std::sin(angle), std::cos(angle)});
      }
      EXPECT_OK(Gives({"DFT", {Floats(delay, {1, length, 2})}, {{"inverse", inverse}}},
                      Floats(roots, {1, length, 2})));
    }
  }
}

TEST(SignalTest, AWindowIsPeriodicUnlessToldOtherwise) {
  EXPECT_OK(Gives({"HannWindow", {Scalar(DType::kI64, 4)}}, Floats({0, 0.5, 1, 0.5})));
  EXPECT_OK(Gives({"HannWindow", {Scalar(DType::kI64, 4)}, {{"periodic", 0}}},
                  Floats({0, 0.75, 0.75, 0})));
}

}  // namespace
}  // namespace weft
