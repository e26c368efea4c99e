#include "weft/compiler/decisions/attention.h"

#include "weft/ir/composites.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

// How many attentions are found when the softmax is along `axis`, with heads of `size`.
size_t Found(int64_t axis, const Expr& size, bool scores_are_read = false) {
  ir::Builder builder;
  const ir::Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("n"), size}});
  const ir::Value scores = MatMul(x, SwapAxes(x, 0, 1)) * 0.125;
  builder.graph().AddOutput("y", MatMul(ir::Softmax(scores, {axis}), x).id());
  if (scores_are_read) builder.graph().AddOutput("scores", scores.id());
  return FindAttention(builder.graph()).size();
}

TEST(AttentionTest, IsAProductASoftmaxOverKeysAndAProduct) {
  EXPECT_EQ(Found(-1, 64), 1);
  EXPECT_EQ(Found(0, 64), 0);
}

TEST(AttentionTest, NeedsSmallStaticHeadsAndScoresThatNothingElseReads) {
  EXPECT_EQ(Found(-1, 256), 1);
  EXPECT_EQ(Found(-1, 257), 0);
  EXPECT_EQ(Found(-1, Expr::Symbol("d")), 0);
  EXPECT_EQ(Found(-1, 64, /*scores_are_read=*/true), 0);
}

}  // namespace
}  // namespace weft::compiler
