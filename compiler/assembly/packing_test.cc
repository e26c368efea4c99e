#include "weft/compiler/assembly/packing.h"

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

TEST(PackingTest, PacksPanelsAndFillsTheLastWithZeros) {
  const HostTensor matrix = HostTensor::OfInts(DType::kI32, {1, 2, 3, 4, 5, 6}).Reshaped({2, 3});
  EXPECT_THAT(compiler::Pack(matrix, {{1, 0}, 1, 2})->ToDoubles(),
              ElementsAre(1, 2, 4, 5, 3, 0, 6, 0));
}

}  // namespace
}  // namespace weft
