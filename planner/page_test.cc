#include "weft/planner/page.h"

#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

using testing::HasSubstr;

TEST(PageTest, HasASliderForEachDimAndAPlanForEachStrategy) {
  const Expr n = Expr::Symbol("n");
  Problem problem = {{{"a", 8 * n, 0, 1}, {"</script>\"\n", Expr::Symbol("m"), 1, 2}}};
  problem.facts.Assume(Le(n, 50));
  ASSERT_OK_AND_ASSIGN(const std::string page, PlanPage(problem, "two", {{"n", 7}}));
  EXPECT_THAT(page, HasSubstr(R"({"name":"n","min":0,"max":50,"reach":50,"value":7})"));
  EXPECT_THAT(page, HasSubstr(R"({"name":"m","min":0,)"));
  for (const char* name : {"arena", "tokens", "none"})
    EXPECT_THAT(page, HasSubstr(absl::StrCat(R"({"name":")", name, R"(","blocks":[{)")));
  EXPECT_THAT(page, HasSubstr(R"("\u003c/script>\u0022\u000a")"));
  EXPECT_THAT(PlanPage(problem, "", {{"k", 1}}), FailsWith("no buffer has the dim \"k\""));
  EXPECT_THAT(PlanPage({{{"x", 4, 2, 1}}}, ""), FailsWith("buffer \"x\""));
}

TEST(PageTest, DrawsAPlacementWithItsGaps) {
  const std::vector<Buffer> buffers = {{"long", 8, 0, 9}, {"short", 4, 3, 5}};
  const Placement placement = {{16, 20}, {{0, 24}}};
  EXPECT_THAT(PlacementPage(buffers, placement, "", {{.gaps = {{3, 5, 1, 4}}}, {}}).value(),
              HasSubstr(R"("within":[16,17,16,20])"));
  EXPECT_THAT(PlacementPage(buffers, {}, ""), FailsWith("not one of these buffers"));
}

}  // namespace
}  // namespace weft::planner
