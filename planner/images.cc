#include "weft/planner/images.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "weft/planner/buffers.h"
#include "weft/planner/problem.h"
#include "weft/planner/samples.h"
#include "weft/planner/walk.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

constexpr double kMaxSideRatio = 6;

struct Sides {
  double area() const { return height * width; }
  Sides Covering(Sides other) const {
    return {std::max(height, other.height), std::max(width, other.width)};
  }

  double height = 1;
  double width = 1;
};

bool Near(double a, double b) { return a < kMaxSideRatio * b && b < kMaxSideRatio * a; }

}  // namespace

absl::StatusOr<ImagePlan> PlanImages(const std::vector<Image>& images, const Facts& facts) {
  std::vector<Buffer> sides;
  for (const Image& image : images) {
    for (const Expr& side : {image.height, image.width})
      sides.push_back({image.name, side, image.first_use, image.last_use});
  }
  WEFT_RETURN_IF_ERROR(CheckBuffers(sides));
  const Facts known = WithSizeFacts(facts, SizesOf(sides));
  const std::vector<std::vector<int64_t>> samples = SampleSizes(SizesOf(sides), known, 4);

  ImagePlan plan = {.allocation_of = std::vector<int>(images.size())};
  std::vector<Sides> held;  // For each allocation, at the sample.
  std::vector<int> free;
  const auto take = [&](size_t i) {
    const Image& image = images[i];
    const auto side = [&](size_t j) {
      return samples.empty() ? 1 : std::max(1.0, static_cast<double>(samples[0][j]));
    };
    const Sides wanted = {side(2 * i), side(2 * i + 1)};
    std::optional<std::pair<double, double>> least;
    auto chosen = static_cast<int>(held.size());
    for (const int candidate : free) {
      const Image& allocation = plan.allocations[candidate];
      const Sides have = held[candidate];
      const double area = have.Covering(wanted).area();
      const std::pair cost(area - have.area(), area - wanted.area());
      if (allocation.scope != image.scope || allocation.dtype != image.dtype ||
          !Near(have.height, wanted.height) || !Near(have.width, wanted.width) ||
          (least && cost >= *least)) {
        continue;
      }
      least = cost;
      chosen = candidate;
    }
    if (std::erase(free, chosen) == 0) {
      held.push_back(wanted);
      plan.allocations.push_back(image);
    }
    held[chosen] = held[chosen].Covering(wanted);
    Image& allocation = plan.allocations[chosen];
    allocation.height = known.Simplify(Max(allocation.height, image.height));
    allocation.width = known.Simplify(Max(allocation.width, image.width));
    allocation.last_use = image.last_use;
    plan.allocation_of[i] = chosen;
  };
  WalkLives(images, take, [&](int i) { free.push_back(plan.allocation_of[i]); });
  return plan;
}

}  // namespace weft::planner
