#include "weft/tensor/host_tensor.h"

#include <cmath>

#include "weft/tensor/compare.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
}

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

TEST(HostTensorTest, ConvertsLikeACast) {
  EXPECT_THAT(Convert(Floats({-1.9, 300, NAN}), DType::kI8)->ToDoubles(), ElementsAre(-1, 127, 0));
  EXPECT_THAT(Convert(Floats({0.5, 0}), DType::kBool)->ToDoubles(), ElementsAre(1, 0));
  EXPECT_EQ(Convert(HostTensor::OfInts(DType::kI64, {257}), DType::kU8)->GetInt(0), 1);
}

TEST(HostTensorTest, RefusesImpossibleShapes) {
  EXPECT_THAT(HostTensor::Zeros(DType::kF32, {2, -1}), FailsWith("negative dim"));
  EXPECT_THAT(HostTensor::Zeros(DType::kF32, {1 << 30, 1 << 30, 4}), FailsWith("overflows"));
}

TEST(CompareTest, AppliesBothPartsOfTheTolerance) {
  EXPECT_OK(CompareTensors(Floats({100.1, 0.009}), Floats({100, 0})));
  EXPECT_THAT(CompareTensors(Floats({100, 0.011}), Floats({100, 0})), FailsWith("position 1"));
  EXPECT_THAT(CompareTensors(Floats({100.2, 0}), Floats({100, 0})), FailsWith("position 0"));
}

TEST(CompareTest, IsStrictAboutTheRest) {
  EXPECT_OK(CompareTensors(Floats({NAN, INFINITY}), Floats({NAN, INFINITY})));
  EXPECT_THAT(CompareTensors(Floats({NAN}), Floats({1})), FailsWith("1 of 1"));
  EXPECT_THAT(CompareTensors(Floats({INFINITY, 2}), Floats({INFINITY, 1})), FailsWith("1 of 2"));
  EXPECT_THAT(CompareTensors(Floats({1}), Floats({1}).Reshaped({})),
              FailsWith("expected float32[]"));
  const auto big = [](int n) { return HostTensor::OfInts(DType::kI64, {(int64_t{1} << 60) + n}); };
  EXPECT_THAT(CompareTensors(big(0), big(1)), FailsWith("differ"));
}

}  // namespace
}  // namespace weft
