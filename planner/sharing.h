// Joins the buffers that share memory, as views or in place, so that a strategy sees one for each.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"

namespace weft::planner {

struct Sharing {
  std::vector<Buffer> joined;  // None is a view, or may overwrite another.
  // For each buffer, the joined one that it lies in, and where.
  std::vector<int> joined_of;
  std::vector<Expr> offsets;
  std::vector<Check> checks;
};

// `buffers` have passed CheckBuffers. Fails on a view that provably does not fit.
absl::StatusOr<Sharing> JoinBuffers(const std::vector<Buffer>& buffers, const Facts& facts,
                                    bool in_place = true);

// Turns a plan for the joined buffers into one for `buffers`.
Plan PlanForEach(Plan plan, const Sharing& sharing, const std::vector<Buffer>& buffers);

}  // namespace weft::planner
