#include "weft/tensor/dtype.h"

#include <cmath>

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(HalfTest, RoundTripsEveryValueAndRoundsToEven) {
  for (int bits = 0; bits < 65536; ++bits) {
    if (std::isnan(FromHalf(bits))) continue;
    ASSERT_EQ(ToHalf(FromHalf(bits)), bits);
  }
  EXPECT_EQ(FromHalf(0x3c00), 1);
  EXPECT_EQ(FromHalf(ToHalf(2049)), 2048);
  EXPECT_EQ(FromHalf(ToHalf(2051)), 2052);
  EXPECT_EQ(FromHalf(ToHalf(65519)), 65504);
  EXPECT_EQ(FromHalf(ToHalf(-65520)), -INFINITY);
}

}  // namespace
}  // namespace weft
