#include "weft/planner/arena_size.h"

#include "weft/planner/planner.h"
#include "weft/planner/sample_problems.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

const Expr kN = Expr::Symbol("n");
const Expr kM = Expr::Symbol("m");

TEST(ArenaSizeTest, KeepsOnlyTheChainsThatCanBeTallest) {
  const Plan plan =
      MakePlan({{{"a", 8 * kN, 0, 1}, {"b", 4 * kN, 1, 2}, {"c", 2 * kN, 2, 3}, {"d", kM, 4, 4}}})
          .value();
  EXPECT_EQ(ArenaSize(plan).value(), Max(12 * kN, kM));
  EXPECT_EQ(ArenaSize(plan, {}, /*scope=*/7).value(), 0);
}

TEST(ArenaSizeTest, IsNeverBelowThePlacementAndNearlyAlwaysEqual) {
  int compared = 0;
  int equal = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const Problem problem = RandomProblem(14, seed);
    ASSERT_OK_AND_ASSIGN(const Plan plan, MakePlan(problem));
    ASSERT_OK_AND_ASSIGN(const Placer placer, Placer::Create(plan));
    const int scope = seed % 5 / 4;
    ASSERT_OK_AND_ASSIGN(const Expr size, ArenaSize(plan, problem.facts, scope));
    ASSERT_OK_AND_ASSIGN(const int64_t bound, ArenaBound(plan, problem.facts, scope));
    for (const int64_t n : {0, 1, 2, 37, 300}) {
      for (const int64_t m : {0, 1, 5, 128, 300}) {
        const Bindings dims = {{"n", n}, {"m", m}};
        const int64_t height = placer.Place(dims).value().heights[scope];
        const int64_t value = Evaluate(size, dims).value();
        ASSERT_GE(value, height) << "seed " << seed << ", " << ToString(dims);
        ASSERT_GE(bound, height) << "seed " << seed << ", " << ToString(dims);
        if (n == 0 || m == 0) continue;
        ++compared;
        equal += value == height ? 1 : 0;
      }
    }
  }
  EXPECT_GE(equal, 0.95 * compared);
}

TEST(ArenaSizeTest, GivesAnUpperFormulaWhereTheExactOneIsTooLong) {
  // Tangents of a parabola: each is the greatest at some n.
  Problem problem;
  for (int64_t i = 0; i < 1500; ++i)
    problem.buffers.push_back({"", 2 * i * kN + (9'000'000 - i * i), i, i});
  const Plan plan = MakePlan(problem).value();
  ASSERT_OK_AND_ASSIGN(const Expr size, ArenaSize(plan));
  for (const int64_t n : {0, 20, 700, 1499, 100000}) {
    const int64_t height = Placer::Create(plan)->Place({{"n", n}})->total();
    EXPECT_GE(Evaluate(size, {{"n", n}}).value(), height);
    EXPECT_LE(Evaluate(size, {{"n", n}}).value(), 1.25 * height);
  }
}

TEST(ArenaBoundTest, KnowsThatOneSizeFallsAsAnotherRises) {
  Problem problem = {{{"used", kN, 0, 0}, {"free", 100 - kN, 0, 0}}};
  const Plan plan = MakePlan(problem).value();
  EXPECT_THAT(ArenaBound(plan, {}), FailsWith("\"used\" takes n bytes, which the facts do not"));
  problem.facts.Assume(Le(kN, 100));
  EXPECT_EQ(ArenaBound(plan, problem.facts).value(), 100);
}

TEST(ArenaSizeTest, RefusesAPlanThatDoesNotFitTogether) {
  EXPECT_THAT(ArenaSize({}), FailsWith("no order"));
  EXPECT_THAT(ArenaBound({}, {}), FailsWith("no order"));
}

}  // namespace
}  // namespace weft::planner
