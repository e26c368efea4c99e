// Plans three buffers once, and gives the arena's size as a formula and at two sizes.
#include "weft/planner/planner.h"

#include <iostream>

#include "weft/planner/arena_size.h"
#include "weft/symbolic/text.h"

int main() {
  namespace planner = weft::planner;
  const weft::Expr n = weft::Expr::Symbol("n");
  // Each has a name, a size in bytes, and its first and last step.
  const planner::Problem problem = {{{"a", 8 * n, 0, 1}, {"b", 4 * n, 1, 2}, {"c", 8 * n, 2, 3}}};
  const planner::Plan plan = MakePlan(problem).value();
  std::cout << ArenaSize(plan).value() << ": ";
  const planner::Placer placer = planner::Placer::Create(plan).value();
  for (const int64_t size : {10, 1000}) std::cout << placer.Place({{"n", size}})->total() << " ";
}
// Prints: 12*n: 120 12000
