#include <map>

#include "weft/planner/packer.h"
#include "weft/planner/planner.h"
#include "weft/planner/sample_problems.h"
#include "weft/planner/strategy_names.h"
#include "weft/planner/validator.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

using testing::ElementsAre;

const Expr kN = Expr::Symbol("n");

absl::StatusOr<Placement> PlanAndPlace(const Problem& problem, const Bindings& dims,
                                       Strategy strategy = Strategy::kArena) {
  WEFT_ASSIGN_OR_RETURN(const Plan plan, MakePlan(problem, strategy));
  WEFT_ASSIGN_OR_RETURN(const Placer placer, Placer::Create(plan));
  return placer.Place(dims);
}

Buffer View(Buffer buffer, int of, const Expr& offset = 0) {
  buffer.view_of = of;
  buffer.view_offset = offset;
  return buffer;
}

Buffer Over(Buffer buffer, std::vector<int> others) {
  buffer.may_overwrite = std::move(others);
  return buffer;
}

TEST(SharingTest, PartsAreWrittenStraightIntoTheirConcatenation) {
  const Problem problem = {{{"whole", 8 * kN, 2, 3},
                            View({"left", 4 * kN, 0, 2}, 0),
                            View({"right", 4 * kN, 1, 2}, 0, 4 * kN)}};
  for (const auto& [name, strategy] : kStrategies) {
    ASSERT_OK_AND_ASSIGN(const Placement placement, PlanAndPlace(problem, {{"n", 5}}, strategy));
    EXPECT_THAT(placement.offsets, ElementsAre(0, 0, 20)) << name;
    EXPECT_EQ(placement.total(), 40) << name;
  }
  EXPECT_EQ(PeakLiveBytes(problem.buffers, {{"n", 5}}).value(), 40);
}

TEST(SharingTest, OverwritesOnlyWhatNothingElseNeeds) {
  const auto total = [](std::vector<Buffer> buffers, Strategy strategy = Strategy::kArena) {
    return PlanAndPlace({std::move(buffers)}, {{"n", 10}}, strategy).value().total();
  };
  const Buffer x = {"x", kN, 0, 1};
  const Buffer y = Over({"y", kN, 1, 2}, {0});
  EXPECT_EQ(total({x, y, Over({"z", kN, 2, 3}, {1})}), 10);
  EXPECT_EQ(total({x, y}, Strategy::kTokens), 10);
  EXPECT_EQ(total({x, y}, Strategy::kNone), 20);
  EXPECT_EQ(total({{"later", kN, 0, 2}, y}), 20);
  EXPECT_EQ(total({{"later", kN, 0, 2}, x, Over(y, {0, 1})}), 20);
  EXPECT_EQ(total({x, y, y}), 20);
  EXPECT_EQ(total({x, View({"transposed", kN, 1, 1}, 0), y}), 20);
  EXPECT_EQ(total({{"x", kN, 0, 0}, View({"flat", kN, 1, 1}, 0), Over(y, {1})}), 10);
  EXPECT_EQ(total({{"wider", 2 * kN, 0, 1}, y}), 30);
}

TEST(SharingTest, NamesWhatCannotBeShared) {
  const Buffer x = {"x", 16, 0, 1};
  const Buffer v = {"v", 8, 0, 1, 4};
  EXPECT_THAT(MakePlan({{View(v, 0)}}), FailsWith("\"v\": what it is a view of is not an earlier"));
  EXPECT_THAT(MakePlan({{x, Over(v, {-1})}}), FailsWith("what it may overwrite is not"));
  EXPECT_THAT(MakePlan({{x, View(v, 0, 12)}}), FailsWith("view \"v\" does not lie within \"x\""));
  const Problem sliding = {{x, View(v, 0, kN)}};
  EXPECT_THAT(PlanAndPlace(sliding, {{"n", 8}})->offsets, ElementsAre(0, 8));
  EXPECT_THAT(PlanAndPlace(sliding, {{"n", 12}}), FailsWith("does not lie within"));
  EXPECT_THAT(PlanAndPlace(sliding, {{"n", 2}}), FailsWith("view \"v\" is not aligned"));

  Problem equal = {{x, Over({"y", kN, 1, 2}, {0})}};
  equal.facts.Assume(Eq(kN, 16));
  EXPECT_EQ(PlanAndPlace(equal, {{"n", 16}})->total(), 16);
  EXPECT_THAT(PlanAndPlace(equal, {{"n", 17}}), FailsWith("\"y\" is written over \"x\""));
}

TEST(SharingTest, TheValidatorAllowsOnlyWhatWasAsked) {
  const Buffer x = {"x", 8, 0, 1};
  const Buffer y = Over({"y", 8, 1, 2}, {0});
  const auto validate = [](const std::vector<Buffer>& buffers, std::vector<int64_t> offsets) {
    return ValidatePlacement(buffers, {}, {std::move(offsets), {{0, 64}}});
  };
  EXPECT_OK(validate({x, y}, {0, 0}));
  EXPECT_THAT(validate({x, y}, {0, 4}), FailsWith("both hold"));
  EXPECT_THAT(validate({x, Over(y, {})}, {0, 0}), FailsWith("both hold"));
  EXPECT_THAT(validate({x, View({"v", 8, 1, 1}, 0), y}, {0, 0, 0}), FailsWith("both hold"));
  EXPECT_THAT(validate({x, View({"v", 4, 5, 5}, 0), {"z", 8, 3, 3}}, {0, 0, 0}),
              FailsWith("\"x\" and \"z\""));
  EXPECT_THAT(validate({x, View({"v", 4, 1, 1}, 0, 4)}, {0, 0}), FailsWith("is not 4 bytes into"));
}

TEST(SharingTest, PackHonoursIt) {
  const std::vector<Buffer> buffers = {
      {"x", 8, 0, 1}, Over({"y", 8, 1, 2}, {0}), View({"v", 4, 3, 3}, 1, 4)};
  EXPECT_THAT(Pack(buffers, {})->offsets, ElementsAre(0, 0, 4));
  EXPECT_THAT(Pack(buffers, {.constraints = {{0}, {}, {}}}), FailsWith("\"y\" shares memory"));
}

TEST(SharingPropertyTest, EveryPlanIsValidAndNoneIsBelowThePeak) {
  int overwritten = 0;
  for (int seed = 0; seed < 120; ++seed) {
    const Problem problem = RandomProblem(20, seed);
    const std::vector<Buffer>& buffers = problem.buffers;
    for (const auto& [name, strategy] : kStrategies) {
      ASSERT_OK_AND_ASSIGN(const Plan plan, MakePlan(problem, strategy));
      ASSERT_OK_AND_ASSIGN(const Placer placer, Placer::Create(plan));
      for (size_t i = 0; i < buffers.size() && strategy == Strategy::kArena; ++i) {
        for (const int j : buffers[i].may_overwrite)
          overwritten += plan.block_of[i] == plan.block_of[j] ? 1 : 0;
      }
      for (const int64_t n : {0, 1, 7, 300}) {
        for (const int64_t m : {0, 1, 64, 300}) {
          const Bindings dims = {{"n", n}, {"m", m}};
          ASSERT_OK_AND_ASSIGN(const Placement placement, placer.Place(dims));
          ASSERT_OK(ValidatePlacement(buffers, dims, placement)) << name << ", seed " << seed;
          ASSERT_GE(placement.total(), PeakLiveBytes(buffers, dims).value()) << "seed " << seed;
        }
      }
    }
  }
  EXPECT_GT(overwritten, 50);
}

}  // namespace
}  // namespace weft::planner
