#include "weft/planner/planner.h"

#include <random>

#include "weft/planner/strategy_names.h"
#include "weft/planner/validator.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }

absl::StatusOr<Placement> PlanAndPlace(const Problem& problem, const Bindings& dims,
                                       int64_t part_size = kInt64Max) {
  WEFT_ASSIGN_OR_RETURN(const Plan plan, MakePlan(problem));
  WEFT_ASSIGN_OR_RETURN(const Placer placer, Placer::Create(plan));
  return placer.Place(dims, part_size);
}

TEST(ArenaTest, SplitsBlocksAndMixesSizesAndDTypes) {
  Problem problem = {{{"big", E("8*n + 64"), 0, 0},
                      {"half", E("4*n"), 1, 2},
                      {"other", E("4*n"), 1, 1},
                      {"constant", 64, 1, 2}}};
  problem.buffers[2].dtype = 1;
  problem.facts.Assume(Le(E("n"), 1 << 20));
  for (const int64_t n : {0, 1, 1000})
    EXPECT_EQ(PlanAndPlace(problem, {{"n", n}})->total(), 8 * n + 64);
}

TEST(ArenaTest, IsLowWhicheverBufferIsLargest) {
  const Problem problem = {{{"a", E("a"), 0, 1},
                            {"b", E("b"), 1, 2},
                            {"c", E("c"), 2, 3},
                            {"d", E("d"), 3, 4},
                            {"e", E("e"), 2, 2}}};
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    Bindings dims;
    for (const char* name : {"a", "b", "c", "d", "e"}) dims[name] = 1 << random() % 12;
    EXPECT_LE(PlanAndPlace(problem, dims)->total(),
              1.03 * PeakLiveBytes(problem.buffers, dims).value())
        << ToString(dims);
  }
}

TEST(PlacerTest, NoBlockCrossesAPart) {
  const Problem problem = {{{"a", E("n"), 0, 0}, {"b", E("n"), 0, 0}, {"c", E("n"), 0, 0}}};
  EXPECT_THAT(PlanAndPlace(problem, {{"n", 40}}, 100)->offsets,
              testing::UnorderedElementsAre(0, 40, 100));
  EXPECT_THAT(PlanAndPlace(problem, {{"n", 101}}, 100),
              FailsWith("\"a\" takes 101 bytes, but the largest allocation is 100"));
}

TEST(PlannerTest, NamesBadBuffers) {
  EXPECT_THAT(MakePlan({{{"x", 4, 2, 1}}}),
              FailsWith("buffer \"x\": its last use is before its first"));
  EXPECT_THAT(PlanAndPlace({{{"x", E("n - 2"), 0, 0}}}, {{"n", 1}}),
              FailsWith("\"x\" has a negative size at n=1"));
  EXPECT_THAT(PlanAndPlace({{{"x", E("n"), 0, 0}}}, {{"n", kInt64Max}}),
              FailsWith("more than 2^61"));
}

TEST(PlannerPropertyTest, EveryPlanIsValidAtEveryShape) {
  const std::vector<Expr> units = {1,
                                   E("n"),
                                   E("m"),
                                   E("n*m"),
                                   E("n*n"),
                                   E("(n + 1)//2*m"),
                                   E("max(n - m, 0)"),
                                   E("min(n, 7) + m%3")};
  for (int seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
    Problem problem;
    for (int64_t i = below(30); i > 0; --i) {
      const int64_t first = below(20);
      const Expr& unit = units[below(std::ssize(units))];
      problem.buffers.push_back({absl::StrCat(i), unit * below(100), first, first + below(6),
                                 int64_t{1} << below(7), static_cast<int>(below(5) / 4),
                                 static_cast<int>(below(2))});
    }
    if (seed % 2 == 0) problem.facts.Assume(Le(E("n"), 300));
    for (const auto& [name, strategy] : kStrategies) {
      ASSERT_OK_AND_ASSIGN(const Plan plan, MakePlan(problem, strategy));
      ASSERT_OK_AND_ASSIGN(const Placer placer, Placer::Create(plan));
      for (const int64_t n : {0, 1, 2, 7, 64, 299, 300}) {
        for (const int64_t m : {0, 1, 3, 100, 301}) {
          const Bindings dims = {{"n", n}, {"m", m}};
          ASSERT_OK_AND_ASSIGN(const Placement placement,
                               placer.Place(dims, n % 2 == 0 ? kInt64Max : 9 << 20));
          ASSERT_OK(ValidatePlacement(problem.buffers, dims, placement))
              << name << ", seed " << seed << ", " << ToString(dims);
          ASSERT_GE(placement.total(), PeakLiveBytes(problem.buffers, dims).value());
        }
      }
    }
  }
}

}  // namespace
}  // namespace weft::planner
