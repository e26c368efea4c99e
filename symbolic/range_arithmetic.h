// Interval arithmetic.
#pragma once

#include "weft/symbolic/range.h"

namespace weft {

// Each result contains the result of the operation on any members of the operands.
Range operator+(Range a, Range b);
Range operator*(Range a, Range b);
Range FloorDivRange(Range a, Range b);
Range ModRange(Range a, Range b);
Range Intersect(Range a, Range b);

}  // namespace weft
