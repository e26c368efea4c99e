#include <string>
#include <vector>

#include "weft/planner/planner.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

using testing::ElementsAre;

// Each tensor is read by the step that writes the next. The last step's result is not planned.
Problem Chain(const std::vector<std::string>& sizes, const std::vector<std::string>& facts = {}) {
  Problem problem;
  for (const std::string& size : sizes) {
    const int64_t step = std::ssize(problem.buffers);
    problem.buffers.push_back({size, ParseExpr(size).value(), step, step + 1});
  }
  for (const std::string& fact : facts) problem.facts.Assume(ParseCondition(fact).value());
  return problem;
}

std::vector<std::string> Storages(const Problem& problem) {
  const Plan plan = MakePlan(problem, Strategy::kTokens).value();
  std::vector<std::string> sizes;
  for (const Buffer& block : plan.blocks) sizes.push_back(ToString(block.size));
  return sizes;
}

// A view shares its input's storage, and so is no buffer of these chains.
TEST(TokensTest, ReusesAndEnlargesConstantBlocks) {
  EXPECT_THAT(Storages(Chain({"32", "32", "32", "40"})), ElementsAre("32", "40"));
}

TEST(TokensTest, PlansABoundedDimAtItsMaximum) {
  EXPECT_THAT(Storages(Chain({"8*n", "8*n", "8*n", "8*n + 8"}, {"n <= 4"})),
              ElementsAre("32", "40"));
  EXPECT_THAT(
      Storages(Chain({"4*n*m*max(n - m, 1)", "4*n*m*max(n - m, 1)"}, {"n <= 20", "m <= 5"})),
      ElementsAre("8000", "8000"));
}

TEST(TokensTest, PoolsByDTypeAndScope) {
  Problem problem = {{{"a", 24, 0, 1}, {"b", 24, 2, 3}}};
  EXPECT_THAT(Storages(problem), ElementsAre("24"));
  problem.buffers[1].dtype = 1;
  EXPECT_THAT(Storages(problem), ElementsAre("24", "24"));
  problem.buffers[1] = {"b", 24, 2, 3, 1, /*scope=*/1};
  EXPECT_THAT(Storages(problem), ElementsAre("24", "24"));
}

TEST(TokensTest, ReusesOnlyEqualSymbolicSizes) {
  const Problem problem = Chain({"4*n*m", "4*n*m", "4*n*m"}, {"n <= 20"});
  EXPECT_THAT(Storages(problem), ElementsAre("80*m", "80*m"));
  EXPECT_THAT(MakePlan(problem, Strategy::kTokens)->block_of, ElementsAre(0, 1, 0));
  EXPECT_THAT(Storages(Chain({"8*n", "64", "4*n"})), ElementsAre("8*n", "64", "4*n"));
}

TEST(TokensTest, BoundsPartOfAWorkspace) {
  EXPECT_THAT(Storages(Chain({"8*batch*v + 4194304", "4*batch*v"}, {"batch <= 32"})),
              ElementsAre("256*v + 4194304", "128*v"));
}

TEST(TokensTest, MatchesWithinSixteenTimes) {
  const auto after = [](int64_t freed, int64_t wanted) {
    return Storages({{{"a", freed, 0, 0}, {"b", wanted, 1, 1}}});
  };
  EXPECT_THAT(after(160, 10), ElementsAre("160"));
  EXPECT_THAT(after(161, 10), ElementsAre("161", "10"));
  EXPECT_THAT(after(10, 160), ElementsAre("160"));
  EXPECT_THAT(after(9, 160), ElementsAre("9", "160"));
}

TEST(TokensTest, APlanIsNotPlacedBeyondItsBound) {
  const Plan plan = MakePlan(Chain({"4*n"}, {"n <= 10"}), Strategy::kTokens).value();
  ASSERT_OK_AND_ASSIGN(const Placer placer, Placer::Create(plan));
  EXPECT_OK(placer.Place({{"n", 10}}));
  EXPECT_THAT(placer.Place({{"n", 1000}}), FailsWith("beyond the bounds of the plan"));
}

}  // namespace
}  // namespace weft::planner
