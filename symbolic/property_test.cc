// Checks canonical forms, simplifications, bounds and proofs against brute-force evaluation.
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <random>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using Point = std::array<int64_t, 3>;
constexpr std::array kNames = {"a", "b", "c"};

// An expression beside a direct computation of it, which gives NaN on division by zero.
struct Sample {
  Expr expr;
  std::function<double(const Point&)> value;
};

double Apply(int op, double x, double y) {
  if (std::isnan(x) || std::isnan(y) || ((op == 3 || op == 4) && y == 0)) return NAN;
  switch (op) {
    case 0:
      return x + y;
    case 1:
      return x - y;
    case 2:
      return x * y;
    case 3:
      return std::floor(x / y);
    case 4:
      return x - y * std::floor(x / y);
    case 5:
      return std::min(x, y);
    case 6:
      return std::max(x, y);
    default:
      return x == 1 || (y != 1 && y > x) ? y : x;
  }
}

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}
  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  Sample Make(int depth) {
    if (depth == 0 || Between(0, 5) == 0) return Between(0, 2) == 0 ? Number(-4, 8) : Symbol();
    using Make2 = Expr (*)(const Expr&, const Expr&);
    static constexpr std::array<Make2, 8> kOps = {operator+, operator-, operator*, FloorDiv,
                                                  Mod,       Min,       Max,       Bcast};
    const int op = Between(0, 12) % 8;
    const Sample x = Make(depth - 1);
    const Sample y = op >= 2 && op <= 4 && Between(0, 1) == 0 ? Number(2, 8) : Make(depth - 1);
    return {kOps[op](x.expr, y.expr), [=](auto& p) { return Apply(op, x.value(p), y.value(p)); }};
  }

  Sample Symbol() {
    const int i = Between(0, 2);
    return {Expr::Symbol(kNames[i]), [i](auto& p) { return static_cast<double>(p[i]); }};
  }
  Sample Number(int low, int high) {
    const int n = Between(low, high);
    return {n, [n](auto&) { return n; }};
  }
  Condition::Relation Relation() { return static_cast<Condition::Relation>(Between(0, 3)); }

 private:
  std::mt19937 random_;
};

std::optional<bool> HoldsAt(const Sample& x, Condition::Relation r, const Sample& y,
                            const Point& p) {
  if (std::isnan(x.value(p)) || std::isnan(y.value(p))) return std::nullopt;
  return Holds(std::llround(x.value(p)), r, std::llround(y.value(p)));
}

// Random assumptions, and the points of a grid at which they hold.
std::vector<Point> AssumeAtRandom(Generator& generator, Facts& facts) {
  std::vector<Point> points;
  for (int i = 0; i < 9 * 9 * 9; ++i) points.push_back({i % 9 - 3, i / 9 % 9 - 3, i / 81 - 3});
  for (int i = 0; i < 3; ++i) {
    const int low = generator.Between(-3, 2);
    if (low == -3) continue;
    facts.Assume(Ge(Expr::Symbol(kNames[i]), low));
    std::erase_if(points, [&](const Point& p) { return p[i] < low; });
  }
  if (generator.Between(0, 3) == 0) {
    facts.AssumeIndex(Expr::Symbol("a"), Expr::Symbol("b") * Expr::Symbol("c"));
    std::erase_if(points, [](const Point& p) { return p[0] < 0 || p[0] >= p[1] * p[2]; });
  }
  for (int i = generator.Between(0, 3); i > 0; --i) {
    const Sample x = generator.Make(2);
    const Sample y = generator.Make(1);
    const Condition::Relation relation = generator.Relation();
    facts.Assume({x.expr, relation, y.expr});
    std::erase_if(points, [&](const Point& p) { return HoldsAt(x, relation, y, p) != true; });
  }
  return points;
}

TEST(SymbolicPropertyTest, AgreesWithBruteForce) {
  int simplified = 0;
  int decided = 0;
  for (int seed = 0; seed < 6000; ++seed) {
    Generator generator(seed);
    Facts facts;
    const std::vector<Point> points = AssumeAtRandom(generator, facts);
    const Sample x = generator.Make(4);
    const Sample y = generator.Make(2);
    const Condition condition = {x.expr, generator.Relation(), y.expr};
    const Expr simple = facts.Simplify(x.expr);
    const Range bounds = facts.Bounds(x.expr);
    const Truth truth = facts.Prove(condition);
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed << ": " << ToString(condition) << "; " << simple);
    if (x.expr.valid()) {
      ASSERT_EQ(ParseExpr(ToString(x.expr)).value(), x.expr);
    }
    const Evaluator evaluator({x.expr, simple});
    for (const Point& p : points) {
      if (std::isnan(x.value(p))) continue;
      const int64_t expected = std::llround(x.value(p));
      ASSERT_OK_AND_ASSIGN(const auto values,
                           evaluator.Evaluate({{"a", p[0]}, {"b", p[1]}, {"c", p[2]}}));
      ASSERT_EQ(values, std::vector({expected, expected})) << testing::PrintToString(p);
      ASSERT_TRUE(bounds.Contains(expected));
      if (truth != Truth::kUnknown) {
        ASSERT_NE(HoldsAt(x, condition.relation, y, p), truth == Truth::kFalse);
      }
    }
    simplified += !points.empty() && simple != x.expr ? 1 : 0;
    decided += !points.empty() && truth != Truth::kUnknown ? 1 : 0;
  }
  // A prover that always shrugs would be sound too.
  EXPECT_GT(simplified, 800);
  EXPECT_GT(decided, 500);
}

TEST(SymbolicPropertyTest, ShortensChoicesAlongOneAxis) {
  const Expr a = Expr::Symbol("a");
  int shortened = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    Generator generator(seed);
    const auto line = [&] {
      const int slope = generator.Between(-1, 2);
      return a * slope + generator.Between(-3, 3);
    };
    Expr e = line();
    for (int i = 0; i < 3; ++i) {
      const auto choose = std::array{Min, Max, Bcast}[generator.Between(0, 2)];
      const Expr first = line();
      const Expr second = line();
      e = generator.Between(0, 1) == 0 ? choose(e, first) : choose(first, second) - e;
    }
    const int low = generator.Between(-9, 2);
    Facts facts;
    if (low > -9) facts.Assume(Ge(a, low));
    const Expr simple = facts.Simplify(e);
    shortened += 2 * simple.size() < e.size() ? 1 : 0;
    const Evaluator evaluator({e, simple});
    for (int value = low; value < 20; ++value) {
      const std::vector<int64_t> both = evaluator.Evaluate({{"a", value}}).value();
      ASSERT_EQ(both[0], both[1]) << e << " and " << simple << " at " << value;
    }
  }
  EXPECT_GT(shortened, 1000);
}

}  // namespace
}  // namespace weft
