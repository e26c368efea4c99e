#include "weft/symbolic/text.h"

#include <string>

#include "weft/symbolic/range.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }

TEST(TextTest, RejectsBadText) {
  EXPECT_THAT(ParseExpr("a +"), FailsWith("expected a number"));
  EXPECT_THAT(ParseExpr("a b"), FailsWith("unexpected text"));
  EXPECT_THAT(ParseExpr("1//0"), FailsWith("division by zero"));
  EXPECT_THAT(ParseExpr("sin(a)"), FailsWith("unknown function"));
  EXPECT_THAT(ParseExpr(std::string(100000, '(')), FailsWith("nested too deeply"));
}

TEST(TextTest, RoundTripsOddNamesAndExtremes) {
  const Expr e = Expr::Symbol("past + 1") * 2 + kInt64Min;
  EXPECT_EQ(E(ToString(e)), e);
}

}  // namespace
}  // namespace weft
