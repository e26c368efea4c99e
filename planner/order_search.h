// Searches for one order of stacking that is low at many sizes at once.
#pragma once

#include <vector>

#include "weft/planner/problem.h"

namespace weft::planner {

// A beam search along time. A buffer that starts is put somewhere among those that are live, and
// all that the past means for the future is the tallest chain of buffers between each two of them.
//
// `sizes[i]` holds buffer i's size in each sample, as a share of that sample's least possible
// height. It takes time in proportion to `width * SearchCost(buffers)` for each sample.
std::vector<int> SearchOrder(const std::vector<Buffer>& buffers,
                             const std::vector<std::vector<float>>& sizes, int width);

// The sum, over the buffers, of about the square of how many are live with each.
double SearchCost(const std::vector<Buffer>& buffers);

}  // namespace weft::planner
