#include "weft/tensor/host_tensor.h"

#include <cmath>

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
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

}  // namespace
}  // namespace weft
