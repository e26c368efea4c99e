// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ContribAttentionTest, EachHeadAttendsAlone) {
  EXPECT_OK(Gives({"com.microsoft.MultiHeadAttention",
                   {Floats({50, -50}, {1, 1, 2}), Floats({1, 1, -1, -1}, {1, 2, 2}),
                    Floats({1, 2, 3, 4}, {1, 2, 2})},
                   {{"num_heads", 2}}},
                  Floats({1, 4}, {1, 1, 2})));
}

TEST(ContribAttentionTest, HeadsMustDivideTheWidth) {
  EXPECT_THAT(RunOp({"com.microsoft.MultiHeadAttention",
                     {Ramp({1, 1, 3}), Ramp({1, 1, 3}), Ramp({1, 1, 3})},
                     {{"num_heads", 2}}}),
              FailsWith("MultiHeadAttention"));
}

}  // namespace
}  // namespace weft
