// Plans three buffers once, and places them at two sizes.
#include "weft/planner/planner.h"

#include <iostream>

#include "weft/planner/validator.h"

int main() {
  namespace planner = weft::planner;
  const weft::Expr n = weft::Expr::Symbol("n");
  const std::vector<planner::Buffer> buffers = {
      {"a", 8 * n, 0, 1}, {"b", 4 * n, 1, 2}, {"c", 8 * n, 2, 3}};
  const auto placer = planner::Placer::Create(planner::MakePlan({buffers}).value()).value();
  for (const int64_t size : {10, 1000}) {
    const planner::Placement placement = placer.Place({{"n", size}}).value();
    if (!ValidatePlacement(buffers, {{"n", size}}, placement).ok()) return 1;
    std::cout << placement.total() << " ";
  }
}
// Prints: 120 12000
