// For a matrix product whose right operand lies along the sum in memory, as in a Gram matrix.
#pragma once

#include <vector>

#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

// Whether operand 0 or 1 of the task's product is a tensor in which the steps of the sum are
// neighbours.
bool LiesAlongSum(const Task& task, int operand);

// `general`, with a variant that takes over for long sums if both operands lie so.
std::vector<Variant> WithDotVariant(const Task& task, const ProductProblem& problem,
                                    std::vector<Variant> general);

}  // namespace weft::compiler
