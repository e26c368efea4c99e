// How many bytes a plan needs, before the dims are known.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"

namespace weft::planner {

// These hold wherever `facts` do and every dim is at least 0, for a scope that is one allocation.

// Never less than the height that Placer gives the scope. It is that height wherever no buffer is
// empty, unless the exact formula is too long to write: a greater one then stands for it.
absl::StatusOr<Expr> ArenaSize(const Plan& plan, const Facts& facts = {}, int scope = 0);

// A height that no dims exceed. It is reached where all sizes are greatest at the same dims. Fails,
// with the buffer's name, if the facts do not bound a size.
absl::StatusOr<int64_t> ArenaBound(const Plan& plan, const Facts& facts, int scope = 0);

}  // namespace weft::planner
