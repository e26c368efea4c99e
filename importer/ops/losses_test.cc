// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(LossesTest, AMeanIsOverTheWeightsOfTheTargets) {
  EXPECT_OK(Gives({"NegativeLogLikelihoodLoss",
                   {Floats({-1, -2, -3, -4}, {2, 2}), Longs({0, 1}), Floats({1, 3})}},
                  Scalar(DType::kF32, 3.25)));
}

TEST(LossesTest, AnIgnoredTargetCostsNothing) {
  EXPECT_OK(Gives({"SoftmaxCrossEntropyLoss",
                   {Floats({0, 0, 9, 1}, {2, 2}), Longs({1, -100})},
                   {{"ignore_index", -100}, {"reduction", "none"}}},
                  Floats({0.693147, 0})));
}

}  // namespace
}  // namespace weft
