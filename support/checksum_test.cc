#include "weft/support/checksum.h"

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ChecksumTest, IsXxh3OfTheConcatenation) {
  EXPECT_EQ(Checksum({}), 0x2D06800538D394C2U);
  EXPECT_EQ(Checksum({"ab", "", "c"}), Checksum({"abc"}));
  EXPECT_NE(Checksum({"abd"}), Checksum({"abc"}));
}

}  // namespace
}  // namespace weft
