#include "weft/planner/images.h"

#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

using testing::ElementsAre;

std::vector<std::string> Allocations(const std::vector<Image>& images) {
  const ImagePlan plan = PlanImages(images).value();
  std::vector<std::string> sides;
  for (const Image& image : plan.allocations)
    sides.push_back(ToString({image.height, image.width}));
  return sides;
}

TEST(ImagesTest, GrowsAnImageAndThenReusesIt) {
  EXPECT_THAT(Allocations({{"", 22, 400, 0, 0}, {"", 40, 900, 1, 1}, {"", 25, 900, 2, 2}}),
              ElementsAre("[40, 900]"));
}

TEST(ImagesTest, KeepsApartWhatIsLiveTogetherUnlikeOrSixTimesLarger) {
  EXPECT_THAT(Allocations({{"", 10, 10, 0, 1}, {"", 10, 10, 1, 2}}), testing::SizeIs(2));
  EXPECT_THAT(Allocations({{"", 10, 10, 0, 0},
                           {"", 10, 10, 1, 1, /*scope=*/1},
                           {"", 10, 10, 2, 2, 0, /*dtype=*/1}}),
              testing::SizeIs(3));
  EXPECT_THAT(Allocations({{"", 10, 10, 0, 0}, {"", 10, 60, 1, 1}}), testing::SizeIs(2));
  EXPECT_THAT(Allocations({{"", 10, 10, 0, 0}, {"", 10, 59, 1, 1}}), ElementsAre("[10, 59]"));
}

TEST(ImagesTest, LeastGrowthWinsAndThenLeastWaste) {
  const ImagePlan plan =
      PlanImages({{"", 19, 19, 0, 0}, {"", 50, 50, 0, 0}, {"", 30, 30, 0, 0}, {"", 20, 20, 1, 1}})
          .value();
  EXPECT_THAT(plan.allocation_of, ElementsAre(0, 1, 2, 2));
}

TEST(ImagesTest, SymbolicSidesCoverEveryShape) {
  const Expr h = Expr::Symbol("h");
  const Expr w = Expr::Symbol("w");
  EXPECT_THAT(
      Allocations({{"", 2 * h, w, 0, 0}, {"", 4 * h, CeilDiv(w, 2), 1, 1}, {"", h, h, 2, 2}}),
      ElementsAre("[4*h, max(h, w)]"));
}

}  // namespace
}  // namespace weft::planner
