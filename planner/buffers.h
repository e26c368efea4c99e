// What every strategy asks of a list of buffers.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "weft/planner/problem.h"

namespace weft::planner {

std::vector<Expr> SizesOf(const std::vector<Buffer>& buffers);

// Names the first buffer whose life, alignment or size makes no sense, or that shares memory with
// one that it cannot.
absl::Status CheckBuffers(const std::vector<Buffer>& buffers);

}  // namespace weft::planner
