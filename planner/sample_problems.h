// Seeded problems, for tests and benchmarks.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/planner/problem.h"

namespace weft::planner {

// A square of `side` steps and bytes, cut into `count` pieces, which fill that height exactly. A
// cut parts a piece in two, or in the five of a pinwheel, which no straight cuts give.
std::vector<Buffer> CutSquare(int64_t side, int count, uint32_t seed);

// Up to `most` buffers in two scopes, with sizes in n and m, which are at most 300. Some are views,
// and some may be written in place. No size is 0 where both dims are above 0.
Problem RandomProblem(int most, uint32_t seed);

}  // namespace weft::planner
