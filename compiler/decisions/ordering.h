// Puts kernels in an order that needs little memory, and lets them work in place.
#pragma once

#include <vector>

#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"

namespace weft::compiler {

// `groups` are in an order that they can run in, and the result's peak of live bytes is no higher
// than theirs, on average over sampled dims. Each group that is the last to read a
// tensor that it can overwrite is told to.
std::vector<Group> OrderGroups(const Context& context, const std::vector<Group>& groups);

}  // namespace weft::compiler
