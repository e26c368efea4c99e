#include "weft/symbolic/formula.h"

#include <random>
#include <unordered_set>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

Formula F(const std::string& text) { return ParseFormula(text).value(); }

Truth Follows(const std::string& given, const std::string& claim) {
  Facts facts;
  facts.Assume(F(given));
  return facts.Prove(F(claim));
}

TEST(FormulaTest, PrintsAsItIsRead) {
  const std::string text = "(a == 1 or (a + 1)%2 == 0) and b < 3 or b == 7";
  EXPECT_EQ(ToString(F(text)), text);
  EXPECT_EQ(Not(Not(F(text))), F(text));
  EXPECT_FALSE(ParseFormula("a < 1 and").ok());
  EXPECT_FALSE(ParseFormula("a < 1 order < 2").ok());
  EXPECT_FALSE(ParseFormula(std::string(1000, '(')).ok());
}

TEST(FormulaTest, ProvesByCases) {
  EXPECT_EQ(Follows("n == 1 or n == m", "n == 1 or n >= m"), Truth::kTrue);
  EXPECT_EQ(Follows("(n == 2 or n == 6) and m == n", "m % 4 == 2"), Truth::kTrue);
  EXPECT_EQ(Follows("n < 0 or n > 9", "n >= 0 and n <= 9"), Truth::kFalse);
  EXPECT_EQ(Follows("n < 0 or n > 9", "n > 9"), Truth::kUnknown);
}

TEST(FormulaTest, StopsEvaluatingOnceItIsDecided) {
  EXPECT_TRUE(Holds(F("n == 0 or 8 // n > 1"), {{"n", 0}}).value());
  EXPECT_FALSE(Holds(F("8 // n > 1 or n == 0"), {{"n", 0}}).ok());
}

TEST(FormulaTest, EqualThingsHashAlike) {
  const std::unordered_set<Expr> sums = {ParseExpr("a + b").value(), ParseExpr("b + a").value(),
                                         ParseExpr("a - b").value()};
  EXPECT_EQ(sums.size(), 2);
  const std::unordered_set<Formula> formulas = {F("a < b"), F("b > a"), F("a <= b"),
                                                F("a < b or a < 1"), F("a < b and a < 1")};
  std::unordered_set<size_t> hashes;
  for (const Formula& formula : formulas) hashes.insert(formula.Hash());
  EXPECT_EQ(formulas.size(), 4);
  EXPECT_EQ(hashes.size(), 4);
}

Formula RandomFormula(std::mt19937& random, int depth) {
  const auto below = [&](int n) { return static_cast<int64_t>(random() % n); };
  if (depth > 0 && below(3) > 0) {
    const Formula first = RandomFormula(random, depth - 1);
    const Formula second = RandomFormula(random, depth - 1);
    return below(2) == 0 ? And(first, second) : Or(first, second);
  }
  Expr e = Expr::Symbol("a") * (below(3) - 1);
  e = e + Expr::Symbol("b") * below(3);
  if (below(3) == 0) e = Mod(e, below(3) + 2);
  return Condition{e, static_cast<Condition::Relation>(below(4)), below(4)};
}

TEST(FormulaTest, AgreesWithBruteForce) {
  std::mt19937 random(1);
  int decided = 0;
  for (int i = 0; i < 400; ++i) {
    const Formula given = RandomFormula(random, 2);
    const Formula claim = RandomFormula(random, 2);
    Facts facts;
    facts.Assume(given);
    const Truth truth = facts.Prove(claim);
    if (truth == Truth::kUnknown) continue;
    ++decided;
    for (int p = 0; p < 100; ++p) {
      const Bindings at = {{"a", p % 10 - 4}, {"b", p / 10 - 4}};
      if (!Holds(given, at).value()) continue;
      ASSERT_EQ(Holds(claim, at).value(), truth == Truth::kTrue)
          << ToString(given) << " => " << ToString(claim);
    }
  }
  EXPECT_GT(decided, 80);
}

}  // namespace
}  // namespace weft
