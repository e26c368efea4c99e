// Counts how many true claims the prover proves. Every symbol is assumed to lie in a small box, so
// trying all its points settles what is true. Each claim is as tight as it can be.
#include <algorithm>
#include <array>
#include <iostream>
#include <random>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

enum class Family : uint8_t { kSums, kQuotients, kExtremes, kProducts };

constexpr std::array kNames = {"a", "b", "c"};
constexpr int kSide = 10;

class Claims {
 public:
  Claims(Family family, int seed) : family_(family), random_(seed) {}

  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  Expr Sum() {
    Expr sum = Between(-6, 6);
    for (const char* name : kNames) sum = sum + Expr::Symbol(name) * Between(-2, 2);
    return sum;
  }

  Expr Form() {
    Expr sum = Sum();
    const int choice = Between(0, 1);
    const int divisor = Between(2, 8);
    switch (family_) {
      case Family::kSums:
        return sum;
      case Family::kQuotients:
        return (choice == 0 ? FloorDiv : Mod)(sum, divisor) + Symbol() * (divisor % 2);
      case Family::kExtremes:
        return (choice == 0 ? Min : Max)(sum, Sum());
      default:
        return choice == 0 ? sum : sum * Symbol();
    }
  }

 private:
  Expr Symbol() { return Expr::Symbol(kNames[Between(0, 2)]); }

  Family family_;
  std::mt19937 random_;
};

double ShareProved(Family family, const char* name) {
  int true_claims = 0;
  int proved = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Claims claims(family, seed);
    Facts facts;
    for (const char* symbol : kNames) {
      facts.Assume(Ge(Expr::Symbol(symbol), 0));
      facts.Assume(Lt(Expr::Symbol(symbol), kSide));
    }
    const std::vector<Expr> forms = {claims.Form(), claims.Form(), claims.Form()};
    const bool is_equality = claims.Between(0, 3) == 0;
    facts.Assume(Ge(forms[0], 0));
    facts.Assume(is_equality ? Eq(forms[1], 1) : Le(forms[1], 1));
    const Evaluator evaluator(forms);
    Range range = {kInt64Max, kInt64Min};
    for (int i = 0; i < kSide * kSide * kSide; ++i) {
      const std::vector<int64_t> v =
          evaluator.Evaluate({{"a", i % kSide}, {"b", i / kSide % kSide}, {"c", i / kSide / kSide}})
              .value();
      if (v[0] >= 0 && (is_equality ? v[1] == 1 : v[1] <= 1))
        range = {std::min(range.min, v[2]), std::max(range.max, v[2])};
    }
    if (range.min > range.max) continue;
    true_claims += 2;
    proved += static_cast<int>(facts.Proves(Ge(forms[2], range.min))) +
              static_cast<int>(facts.Proves(Le(forms[2], range.max)));
    EXPECT_FALSE(facts.Proves(Gt(forms[2], range.min))) << name << ", seed " << seed;
    EXPECT_FALSE(facts.Proves(Lt(forms[2], range.max))) << name << ", seed " << seed;
  }
  std::cout << name << ": " << proved << " of " << true_claims << " true claims proved\n";
  return static_cast<double>(proved) / true_claims;
}

TEST(ClaimsTest, Sums) { EXPECT_GT(ShareProved(Family::kSums, "sums"), 0.99); }
TEST(ClaimsTest, Quotients) { EXPECT_GT(ShareProved(Family::kQuotients, "quotients"), 0.97); }
TEST(ClaimsTest, Extremes) { EXPECT_GT(ShareProved(Family::kExtremes, "extremes"), 0.97); }
TEST(ClaimsTest, Products) { EXPECT_GT(ShareProved(Family::kProducts, "products"), 0.6); }

}  // namespace
}  // namespace weft
