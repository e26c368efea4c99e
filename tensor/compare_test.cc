#include "weft/tensor/compare.h"

#include <cmath>

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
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
