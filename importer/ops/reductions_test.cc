// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ReductionsTest, AxesAreAnAttributeOrAnInput) {
  EXPECT_OK(Gives({"ReduceSum", {Ramp({2, 2})}, {{"axes", Dims{0}}, {"keepdims", 0}}, 11},
                  Floats({2, 4})));
  EXPECT_OK(Gives({"ReduceMean", {Ramp({2, 2}), Longs({-1})}}, Floats({0.5, 2.5}, {2, 1})));
  EXPECT_OK(Gives({"ReduceSum", {Ramp({2})}, {{"noop_with_empty_axes", 1}}}, Floats({0, 1})));
}

TEST(ReductionsTest, ATieGoesToTheFirstOrTheLast) {
  EXPECT_OK(Gives({"ArgMax", {Floats({1, 5, 5})}}, Longs({1})));
  EXPECT_OK(Gives({"ArgMax", {Floats({1, 5, 5})}, {{"select_last_index", 1}}}, Longs({2})));
}

TEST(ReductionsTest, CumSumCanBeExclusiveAndReversed) {
  EXPECT_OK(Gives(
      {"CumSum", {Floats({1, 2, 3}), Scalar(DType::kI64, 0)}, {{"exclusive", 1}, {"reverse", 1}}},
      Floats({5, 3, 0})));
}

TEST(ReductionsTest, ExponentialsDoNotOverflow) {
  EXPECT_OK(Gives({"LogSoftmax", {Floats({1000, 1000})}}, Floats({-0.693147, -0.693147})));
  EXPECT_OK(Gives({"ReduceLogSumExp", {Floats({1000, 1000})}}, Floats({1000.693147})));
}

}  // namespace
}  // namespace weft
