// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ActivationsTest, FollowTheirFormulas) {
  EXPECT_OK(Gives({"LeakyRelu", {Floats({-2, 3})}, {{"alpha", 0.5F}}}, Floats({-1, 3})));
  EXPECT_OK(Gives({"Elu", {Floats({-1, 2})}}, Floats({-0.632121, 2})));
  EXPECT_OK(Gives({"HardSigmoid", {Floats({-5, 0, 1, 5})}}, Floats({0, 0.5, 0.7, 1})));
  EXPECT_OK(Gives({"HardSwish", {Floats({-4, 1, 4})}}, Floats({0, 2.0 / 3, 4})));
  EXPECT_OK(Gives({"Gelu", {Floats({-1, 1})}}, Floats({-0.158655, 0.841345})));
  EXPECT_OK(Gives({"Shrink", {Floats({-2, 0.5, 2})}, {{"lambd", 1.0F}, {"bias", 1.5F}}},
                  Floats({-0.5, 0, 0.5})));
}

TEST(ActivationsTest, StayFiniteFarFromZero) {
  EXPECT_OK(Gives({"Sigmoid", {Floats({-200, 0, 200})}}, Floats({0, 0.5, 1})));
  EXPECT_OK(Gives({"Softplus", {Floats({-200, 0, 200})}}, Floats({0, 0.693147, 200})));
}

TEST(ActivationsTest, ClipTakesItsBoundsAsItsOpsetSays) {
  EXPECT_OK(Gives({"Clip", {Floats({-3, 0, 3})}, {{"min", -1.0F}, {"max", 2.0F}}, 10},
                  Floats({-1, 0, 2})));
  EXPECT_OK(Gives({"Clip", {Floats({-3, 0, 3}), Floats({}), Scalar(DType::kF32, 2)}},
                  Floats({-3, 0, 2})));
}

}  // namespace
}  // namespace weft
