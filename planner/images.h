// Plans 2-D images, which are reused whole, for every value of the dims.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/symbolic/facts.h"

namespace weft::planner {

struct Image {
  std::string name;
  Expr height;  // In texels.
  Expr width;
  // As for a Buffer. Only images with the same scope and dtype share.
  int64_t first_use = 0;
  int64_t last_use = 0;
  int scope = 0;
  int dtype = 0;
};

struct ImagePlan {
  // What to allocate. Each side is the greatest among the images that share it.
  std::vector<Image> allocations;
  std::vector<int> allocation_of;  // For each image.
};

// A free allocation serves an image if neither side differs by 6 times or more; the least growth
// wins, and then the least waste. Symbolic sides are judged at middling dims.
absl::StatusOr<ImagePlan> PlanImages(const std::vector<Image>& images, const Facts& facts = {});

}  // namespace weft::planner
