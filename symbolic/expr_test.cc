#include "weft/symbolic/expr.h"

#include <string>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }

TEST(ExprTest, IsCanonical) {
  EXPECT_EQ(E("(a + b)*(a - b)"), E("a*a - b*b"));
  EXPECT_EQ(E("(4*n + 6)//2"), E("2*n + 3"));
  EXPECT_EQ(E("min(n, 9223372036854775807)"), E("n"));
  EXPECT_EQ(E("max(a, max(b, a - 1))"), E("max(b, a)"));
  EXPECT_EQ(E("bcast(a, bcast(b, bcast(a, 1)))"), E("bcast(b, a)"));
  EXPECT_EQ(E("n%12%4"), E("n%4"));
  EXPECT_EQ(E("-7//2"), -4);
  EXPECT_EQ(E("7%-2"), -1);
}

TEST(ExprTest, StackedStridesCollapse) {
  Expr side = E("h");
  for (int i = 0; i < 5; ++i) side = FloorDiv(side + 2 - 3, 2) + 1;
  EXPECT_EQ(ToString(side), "(h + 31)//32");
}

TEST(ExprTest, OverflowIsAnError) {
  EXPECT_FALSE((E("n") * kInt64Max * 2).valid());
  EXPECT_FALSE(Min(Expr(kInt64Max) + 1, 0).valid());
  EXPECT_EQ(Facts().Prove(Eq(Expr::Invalid(), Expr::Invalid())), Truth::kUnknown);
  EXPECT_THAT(Evaluate(E("n*n"), {{"n", int64_t{1} << 32}}), FailsWith("overflows"));
  EXPECT_THAT(Evaluate(E("4//n"), {{"n", 0}}), FailsWith("divides by zero"));
  EXPECT_THAT(Evaluate(E("n"), {}), FailsWith("\"n\" has no value"));
}

TEST(ExprTest, NestingHasALimit) {
  Expr e = E("a");
  for (int depth = 0; depth < 128; ++depth) e = FloorDiv(e, E("b"));
  EXPECT_TRUE(e.valid());
  EXPECT_FALSE(FloorDiv(e, E("b")).valid());
  EXPECT_FALSE(Max(e + 1, E("c")).valid());
}

}  // namespace
}  // namespace weft
