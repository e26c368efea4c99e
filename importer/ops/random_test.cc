// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(RandomTest, DropoutPassesItsInputOnOutsideTraining) {
  EXPECT_OK(Gives({"Dropout", {Floats({1, 2})}}, Floats({1, 2})));
  EXPECT_OK(Gives({"Dropout", {Floats({1, 2})}, {}, 23, 1}, Of(DType::kBool, {1, 1})));
}

TEST(RandomTest, CertainEventsAlwaysHappen) {
  EXPECT_OK(Gives({"Bernoulli", {Floats({0, 1, 1, 0})}}, Floats({0, 1, 1, 0})));
  EXPECT_OK(Gives({"RandomUniformLike", {Ramp({3})}, {{"low", 7.0F}, {"high", 7.0F}}},
                  Floats({7, 7, 7})));
}

}  // namespace
}  // namespace weft
