// Reductions whose rows have lengths of their own. In
//
//     sum over j of (j < length[row] ? x[row][j] : 0)
//
// the loop ends at length[row], so a short row does not cost as much as the longest.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

// A kernel expression: how far along the first of `axes` the operand of `reduce` can differ from
// the identity. `index` gives its other axes, but for the rest of `axes`.
Expr LengthOfRow(Emitter& emitter, const ir::Node& reduce, Index index,
                 absl::Span<const int64_t> axes);

}  // namespace weft::compiler
