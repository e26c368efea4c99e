#include "weft/symbolic/facts.h"

#include <string>
#include <vector>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }
Condition C(const std::string& text) { return ParseCondition(text).value(); }

Facts Given(const std::vector<std::string>& conditions) {
  Facts facts;
  for (const std::string& condition : conditions) facts.Assume(C(condition));
  return facts;
}

TEST(FactsTest, CancelsProductsOnlyWhenTheyArePositive) {
  const Expr e = E("(b*s*768)//(b*s*64)");
  EXPECT_EQ(Given({"b >= 1", "s >= 1"}).Simplify(e), 12);
  EXPECT_EQ(Given({"b >= 0", "s >= 0", "b*s > 0"}).Simplify(e), 12);
  EXPECT_EQ(Given({"b >= 0", "s >= 1"}).Simplify(e), e);
  EXPECT_EQ(Given({"b > 0", "p >= 0", "s > 0"}).Simplify(E("48*b*(p + s)//(12*b*(p + s))")), 4);
}

TEST(FactsTest, AnswersInThreeValues) {
  const Facts facts = Given({"n >= 0", "m >= 1"});
  EXPECT_EQ(facts.Prove(C("4*n <= 8*n")), Truth::kTrue);
  EXPECT_EQ(facts.Prove(C("4*n < 8*n")), Truth::kUnknown);
  EXPECT_EQ(facts.Prove(C("n*m < n")), Truth::kFalse);
  EXPECT_EQ(facts.Prove(C("(n + 1)//2 <= n")), Truth::kTrue);
  EXPECT_EQ(facts.Prove(C("min(n, 512) <= n")), Truth::kTrue);
  EXPECT_EQ(Facts().Prove(C("4*n <= 8*n")), Truth::kUnknown);
}

TEST(FactsTest, EqualityUnifiesSymbolsAndKeepsTheirRanges) {
  const Facts facts = Given({"b <= 8", "b%4 == 0", "a == b"});
  EXPECT_EQ(facts.Simplify(E("bcast(a, b)")), E("a"));
  EXPECT_EQ(facts.Bounds(E("a")).max, 8);
  EXPECT_EQ(facts.Simplify(E("4*(a//4)")), E("a"));
}

TEST(FactsTest, EqualityWithAMinimumBoundsTheSymbol) {
  const Facts facts = Given({"s >= 0", "s == min(s, 512)"});
  EXPECT_EQ(facts.Bounds(E("s")), (Range{0, 512}));
  EXPECT_TRUE(Given({"s >= 0", "min(s, 512) == 1"}).Proves(C("s == 1")));
}

TEST(FactsTest, ProvesLinearInequalitiesAndCongruences) {
  EXPECT_TRUE(Given({"a <= b", "b <= c"}).Proves(C("a <= c")));
  EXPECT_TRUE(Given({"n % 8 == 0"}).Proves(C("n % 4 == 0")));
  EXPECT_TRUE(Given({"a <= b"}).Proves(C("a // 4 <= b // 4")));
  EXPECT_TRUE(Given({"n % 4 == 1", "n % 6 == 3"}).Proves(C("n % 12 == 9")));
  EXPECT_TRUE(Given({"a <= b", "c >= 0"}).Proves(C("a*c <= b*c")));
  EXPECT_EQ(Given({"n % 4 == 0"}).Prove(C("n % 8 == 0")), Truth::kUnknown);
  EXPECT_EQ(Given({"a <= b"}).Prove(C("a // 4 < b // 4")), Truth::kUnknown);
}

TEST(FactsTest, ProvesNothingFromAnOverflow) {
  const Facts facts = Given({"4611686018427387904*a <= 3*b", "4611686018427387905*b <= 5*c"});
  EXPECT_EQ(facts.Prove(C("7*a + 11*c <= 0")), Truth::kUnknown);
}

TEST(FactsTest, KeepsSlicedAndPaddedSizesSmall) {
  const Facts facts = Given({"n >= 0"});
  Expr cropped = E("n");
  Expr shifted = E("n");
  for (int i = 0; i < 100; ++i) {
    cropped = facts.Simplify(Max(Max(cropped - 1, 0) - Min(cropped, 1), 0));
    shifted = facts.Simplify(Bcast(shifted, Max(shifted - 1, 0) + 1));
  }
  EXPECT_EQ(cropped, E("max(n - 200, 0)"));
  EXPECT_EQ(shifted, E("n"));
  EXPECT_EQ(facts.Simplify(E("max(n - 3, 0) + min(n, 3)")), E("n"));
  EXPECT_EQ(facts.Simplify(E("n + n%2")), E("2*((n + 1)//2)"));
  EXPECT_EQ(facts.Simplify(E("n + (7 - n%7)%7")), E("7*((n + 6)//7)"));
}

TEST(FactsTest, SimplifiesIndexArithmetic) {
  Facts facts = Given({"h >= 1", "w >= 1", "j >= 0"});
  facts.AssumeIndex(E("x"), E("w"));
  facts.AssumeIndex(E("r"), E("h*w"));
  facts.AssumeIndex(E("l"), 8);
  EXPECT_EQ(facts.Simplify(E("(j*w + x)//w")), E("j"));
  EXPECT_EQ(facts.Simplify(E("(j*w + x)%w")), E("x"));
  EXPECT_EQ(facts.Simplify(E("r//w%h")), E("r//w"));
  EXPECT_EQ(facts.Simplify(E("((j//w//h*h + j//w%h)*w + j%w)*3")), E("3*j"));
  EXPECT_EQ(facts.Simplify(E("(8*j + l)%32")), E("8*(j%4) + l"));
}

}  // namespace
}  // namespace weft
