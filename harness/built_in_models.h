// Small models that need no files, for checking and timing a device. Each has one dynamic dim, n.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/ir/graph.h"

namespace weft {

struct BuiltInModel {
  std::string name;
  ir::Graph graph;
  std::vector<int64_t> checked_at;  // Values of n that are small enough for the interpreter.
  // If it is timed: at what n, and the work that its definition takes there.
  int64_t timed_at = 0;
  int64_t flops = 0;
  int64_t bytes = 0;  // Given only if reading them is what limits it.
};

// Together they use every schedule. No weight takes more than `largest_weight` bytes, from 4 MiB
// up.
std::vector<BuiltInModel> BuiltInModels(int64_t largest_weight);

}  // namespace weft
