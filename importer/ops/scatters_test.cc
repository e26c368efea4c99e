// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ScattersTest, UpdatesReplaceOrCombine) {
  EXPECT_OK(Gives({"ScatterElements", {Floats({1, 2, 3}), Longs({-1, 0}), Floats({10, 20})}},
                  Floats({20, 2, 10})));
  EXPECT_OK(Gives({"ScatterElements",
                   {Floats({1, 2, 3}), Longs({1, 1}), Floats({10, 20})},
                   {{"reduction", "add"}}},
                  Floats({1, 32, 3})));
  EXPECT_OK(Gives({"ScatterND",
                   {Ramp({2, 2}), Longs({1}, {1, 1}), Floats({9, 1}, {1, 2})},
                   {{"reduction", "max"}}},
                  Floats({0, 1, 9, 3}, {2, 2})));
}

TEST(ScattersTest, AnIndexOutOfRangeIsAnError) {
  EXPECT_THAT(RunOp({"ScatterElements", {Floats({1, 2}), Longs({2}), Floats({0})}}),
              FailsWith("out of range"));
}

}  // namespace
}  // namespace weft
