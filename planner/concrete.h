// Buffers whose sizes are numbers, and the simple things that can be said of them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/planner/problem.h"
#include "weft/symbolic/evaluator.h"

namespace weft::planner {

// Fails on a negative size, or a sum that does not fit 61 bits. `sizes` are those of `buffers`.
absl::StatusOr<std::vector<int64_t>> EvaluateSizes(const std::vector<Buffer>& buffers,
                                                   const Evaluator& sizes, const Bindings& dims);

// Of buffers whose sizes are constants.
std::vector<int64_t> ConstantSizes(const std::vector<Buffer>& buffers);

// The positions of each scope's buffers.
std::map<int, std::vector<int>> ByScope(const std::vector<Buffer>& buffers);

template <typename T>
std::vector<T> Select(const std::vector<T>& all, const std::vector<int>& positions) {
  std::vector<T> some;
  some.reserve(positions.size());
  for (const int position : positions) some.push_back(all[position]);
  return some;
}

// In these, the buffers are of one scope and `sizes` gives each one's.

// The most bytes that are live at one step.
int64_t PeakLive(const std::vector<Buffer>& buffers, absl::Span<const int64_t> sizes);

// For each buffer, the others that it shares a step with, unless there are over `most` such pairs.
std::optional<std::vector<std::vector<int>>> Conflicts(const std::vector<Buffer>& buffers,
                                                       int64_t most);

}  // namespace weft::planner
