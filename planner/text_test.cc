#include "weft/planner/text.h"

#include "absl/strings/str_replace.h"
#include "weft/planner/planner.h"
#include "weft/planner/sample_problems.h"
#include "weft/planner/strategy_names.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

constexpr absl::string_view kSaved = R"(plan 1
block "a": 8*n, steps -1 1, alignment 64, scope 0, dtype 0
block "b": 16, steps 1 2, alignment 1, scope 0, dtype 3
buffer in 0
buffer in 1
buffer in 0 at 4*n
order 1 0
require n <= 9, "too long"
end
)";

TEST(PlanTextTest, ReadsVersionOne) {
  ASSERT_OK_AND_ASSIGN(const Plan plan, ParsePlan(kSaved));
  EXPECT_EQ(ToString(plan), kSaved);
  EXPECT_THAT(Placer::Create(plan)->Place({{"n", 2}})->offsets, testing::ElementsAre(64, 0, 72));
  EXPECT_THAT(Placer::Create(plan)->Place({{"n", 10}}), FailsWith("too long"));
}

TEST(PlanTextTest, ALoadedPlanPlacesAndFailsAsTheSavedOne) {
  for (int seed = 0; seed < 40; ++seed) {
    Problem problem = RandomProblem(12, seed);
    for (Buffer& buffer : problem.buffers) buffer.name += "\"\n#\\ end\xff";
    for (const auto& [name, strategy] : kStrategies) {
      const Plan plan = MakePlan(problem, strategy).value();
      ASSERT_OK_AND_ASSIGN(const Plan loaded, ParsePlan(ToString(plan)));
      for (const int64_t n : {0, 7, 300, 5000}) {
        const Bindings dims = {{"n", n}, {"m", 33}};
        const absl::StatusOr<Placement> expected = Placer::Create(plan)->Place(dims);
        const absl::StatusOr<Placement> actual = Placer::Create(loaded)->Place(dims);
        ASSERT_EQ(actual.status(), expected.status());
        if (!expected.ok()) continue;
        ASSERT_EQ(actual->offsets, expected->offsets);
        ASSERT_EQ(actual->heights, expected->heights);
      }
    }
  }
}

TEST(PlanTextTest, RefusesDamagedText) {
  for (size_t size = 0; size + 1 < kSaved.size(); ++size)
    EXPECT_FALSE(ParsePlan(kSaved.substr(0, size)).ok()) << size;
  const auto with = [](absl::string_view from, absl::string_view to) {
    return ParsePlan(absl::StrReplaceAll(kSaved, {{from, to}}));
  };
  EXPECT_THAT(with("plan 1", "plan 2"), FailsWith("version 2"));
  EXPECT_THAT(with("order 1 0", "order 1 1"), FailsWith("each block once"));
  EXPECT_THAT(with("in 1", "in 2"), FailsWith("has no block"));
  EXPECT_THAT(with("dtype 3", "dtype 99999999999"), FailsWith("whole number"));
  EXPECT_THAT(with("alignment 64", "alignment 0"), FailsWith("alignment"));
  EXPECT_THAT(Placer::Create(with("at 4*n", "at 9*n").value())->Place({{"n", 1}}),
              FailsWith("starts outside its block"));
}

}  // namespace
}  // namespace weft::planner
