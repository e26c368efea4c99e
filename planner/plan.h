// The planner's answer, and the offsets that it gives at any dims.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/problem.h"
#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/signature.h"

namespace weft::planner {

// Buffers live in blocks, and blocks are stacked in an order: each lies at the highest end among
// the earlier ones of its scope whose lives it overlaps. Any order is valid at any dims.
struct Plan {
  std::vector<Buffer> blocks;
  std::vector<int> block_of;  // For each buffer of the problem.
  // Permutations of the blocks; at given dims the lowest is used. There is at least one.
  std::vector<std::vector<int>> orders;
  // The problem's buffers, if their blocks hold them only within the bounds of the dims.
  std::vector<Buffer> bounded;
  // For each buffer, where in its block it starts. Empty if all start at 0.
  std::vector<Expr> offset_in_block;
  // What views and buffers that are written in place need of the dims.
  std::vector<Check> checks;
};

// Every buffer has a block of its own, which no other overlaps. It knows nothing of views.
Plan PlanUnshared(const std::vector<Buffer>& buffers);

struct Placement {
  std::vector<int64_t> offsets;    // For each buffer of the problem.
  std::map<int, int64_t> heights;  // The bytes that each scope needs.

  int64_t total() const;
};

class Stacking;

// A plan made ready to evaluate in time linear in its blocks. Place may be called from several
// threads.
class Placer {
 public:
  Placer() = default;
  // Fails if the plan's indices do not fit together.
  static absl::StatusOr<Placer> Create(const Plan& plan);

  // Fails at dims where a buffer would outgrow its block, or a check of the plan does not hold.
  // No block crosses a multiple of `part_size`, so that a scope can be several allocations; one
  // that is larger than that is an error. `part_size` is a multiple of every alignment.
  absl::StatusOr<Placement> Place(const Bindings& dims, int64_t part_size = kInt64Max) const;

 private:
  Plan plan_;
  Evaluator sizes_;
  Evaluator bounded_sizes_;
  Evaluator offsets_in_blocks_;
  std::map<int, std::vector<int>> scopes_;
  std::vector<std::shared_ptr<const Stacking>> stackings_;
};

}  // namespace weft::planner
