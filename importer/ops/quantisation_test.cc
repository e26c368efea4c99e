// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(QuantisationTest, QuantisingRoundsToEvenAndSaturates) {
  EXPECT_OK(Gives({"QuantizeLinear",
                   {Floats({1, 3, -1000, 1000}), Scalar(DType::kF32, 2), Scalar(DType::kU8, 10)}},
                  Of(DType::kU8, {10, 12, 0, 255})));
}

TEST(QuantisationTest, AScaleMayBeForEachRowOrBlock) {
  EXPECT_OK(Gives(
      {"DequantizeLinear", {Of(DType::kI8, {1, 2, 3, 4}, {2, 2}), Floats({1, 10})}, {{"axis", 1}}},
      Floats({1, 20, 3, 40}, {2, 2})));
  EXPECT_OK(Gives({"DequantizeLinear",
                   {Of(DType::kI8, {1, 2, 3, 4}, {1, 4}), Floats({1, 10}, {1, 2})},
                   {{"axis", 1}, {"block_size", 2}}},
                  Floats({1, 2, 30, 40}, {1, 4})));
}

TEST(QuantisationTest, AProductSubtractsItsZeroPoints) {
  EXPECT_OK(Gives({"MatMulInteger",
                   {Of(DType::kU8, {0, 255}, {1, 2}), Of(DType::kI8, {1, -128}, {2, 1}),
                    Scalar(DType::kU8, 1)}},
                  Of(DType::kI32, {-32513}, {1, 1})));
}

}  // namespace
}  // namespace weft
