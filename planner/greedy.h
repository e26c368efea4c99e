// Places buffers one after another, each where it fits among those before it.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "weft/planner/pieces.h"
#include "weft/planner/problem.h"

namespace weft::planner {

enum class Fit : uint8_t { kTightest, kLowest };

// The positions of `sizes`, the largest first.
std::vector<int> LargestFirst(absl::Span<const int64_t> sizes);

// Gives an offset, in `order`, to each buffer whose entry in `offsets` is negative. The others
// stay. Its memory is linear in the pieces, however many are live at once.
std::vector<int64_t> PlaceGreedily(const std::vector<Buffer>& buffers,
                                   const std::vector<Piece>& pieces, const std::vector<int>& order,
                                   Fit fit, std::vector<int64_t> offsets);

}  // namespace weft::planner
