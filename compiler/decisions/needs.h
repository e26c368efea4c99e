// Finds how exact each float value has to be, from the results backwards. For floor(x * s), say, a
// small error in x can change the result by 1, so x, s and what they are computed from have the
// need kStep.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/ir/graph.h"

namespace weft::compiler {

// An op that is sensitive to rounding has needs of its operands, and other ops pass them on to
// theirs. Each need is a bit, with a rule for where it ends.
using Needs = uint8_t;

// It is compared, sorted or rounded to a whole number, so a small error can change a result
// outright. This ends at a large trained layer, whose results only ever nearly tie.
inline constexpr Needs kStep = 1 << 0;
// The same, where the value may lie exactly on the step, as 82 / 41 does. This ends at any op that
// would not leave it there.
inline constexpr Needs kLastBit = 1 << 1;
// It is an angle or a position, whose error counts however large it is. This never ends.
inline constexpr Needs kAbsolute = 1 << 2;
// It is rooted, logged or divided by, so its smallest elements count. This ends at a bias or an
// exponential, and at a long sum, which is small only if all its terms are.
inline constexpr Needs kSmall = 1 << 3;
// It is tested against zero. This ends at a bias or an exponential.
inline constexpr Needs kZero = 1 << 4;
// It is tested for NaN or infinity. This ends where one NaN would spoil all positions anyway.
inline constexpr Needs kNaN = 1 << 5;
// What is left of a need that has ended: the value stays a float, back to the nearest product.
inline constexpr Needs kFloat = 1 << 6;

// For each node, given the needs of the graph's outputs.
std::vector<Needs> FindNeeds(const ir::Graph& graph, const std::vector<Needs>& outputs);

}  // namespace weft::compiler
