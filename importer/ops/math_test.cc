// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(MathTest, ARemainderHasTheSignThatFmodSays) {
  EXPECT_OK(Gives({"Mod", {Longs({-7, 7}), Longs({3, -3})}}, Longs({2, -2})));
  EXPECT_OK(Gives({"Mod", {Longs({-7, 7}), Longs({3, -3})}, {{"fmod", 1}}}, Longs({-1, 1})));
}

TEST(MathTest, IntegersTruncate) {
  EXPECT_OK(Gives({"Div", {Longs({-7, 7}), Longs({2})}}, Longs({-3, 3})));
  EXPECT_OK(Gives({"Cast", {Floats({-1.9, 1.9})}, {{"to", 7}}}, Longs({-1, 1})));
}

TEST(MathTest, RoundTiesToEven) {
  EXPECT_OK(Gives({"Round", {Floats({0.5, 1.5, -2.5})}}, Floats({0, 2, -2})));
}

TEST(MathTest, GemmScalesTransposesAndBroadcasts) {
  EXPECT_OK(Gives({"Gemm",
                   {Floats({1, 2}, {1, 2}), Ramp({2, 2}), Floats({10})},
                   {{"alpha", 2.0F}, {"beta", 0.5F}, {"transB", 1}}},
                  Floats({9, 21}, {1, 2})));
}

TEST(MathTest, ShapesMustBroadcast) {
  EXPECT_THAT(RunOp({"Add", {Ramp({1, 3}), Ramp({1, 2})}}), FailsWith("Add"));
}

}  // namespace
}  // namespace weft
