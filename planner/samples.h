// Values of the dims at which to judge a choice that has to serve them all.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"

namespace weft::planner {

// `facts`, and that every dim of `sizes` is at least 0.
Facts WithSizeFacts(Facts facts, absl::Span<const Expr> sizes);

// The values of `sizes` at up to `count` distinct points within the facts' ranges: a middling one
// first, then the extremes, then seeded random ones. Points at which a size is negative or
// overflows are left out.
std::vector<std::vector<int64_t>> SampleSizes(absl::Span<const Expr> sizes, const Facts& facts,
                                              int count);

}  // namespace weft::planner
