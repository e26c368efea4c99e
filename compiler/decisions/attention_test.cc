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

TEST(AttentionTest, NeedsStaticHeadsAndScoresThatNothingElseReads) {
  EXPECT_EQ(Found(-1, 4096), 1);
  EXPECT_EQ(Found(-1, 4097), 0);
  EXPECT_EQ(Found(-1, Expr::Symbol("d")), 0);
  EXPECT_EQ(Found(-1, 64, /*scores_are_read=*/true), 0);
}

TEST(AttentionTest, IsMaskedOnlyIfAScoreCannotOutweighTheMask) {
  const auto masked = [](auto logits) {
    ir::Builder builder;
    const ir::Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("n"), 8}});
    const ir::Value mask = builder.Input("mask", {DType::kF32, {Expr::Symbol("n")}});
    const ir::Value weights = ir::Softmax(logits(MatMul(x, SwapAxes(x, 0, 1)), mask), {-1});
    builder.graph().AddOutput("y", MatMul(weights, x).id());
    return FindAttention(builder.graph()).at(0).masked;
  };
  EXPECT_TRUE(masked([](ir::Value scores, ir::Value mask) { return scores * 0.5 + mask; }));
  EXPECT_FALSE(masked([](ir::Value scores, ir::Value) { return scores * 0.5 + 1.0; }));
  EXPECT_FALSE(masked([](ir::Value scores, ir::Value mask) { return (scores + mask) * mask; }));
}

}  // namespace
}  // namespace weft::compiler
