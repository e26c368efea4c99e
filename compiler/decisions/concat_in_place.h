// Spares a concatenation its copy: the kernels that make its parts store them where they belong.
#pragma once

#include <vector>

#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"

namespace weft::compiler {

// Sets the homes of `groups`, which are in order and have their storage, all in buffers.
void ConcatenateInPlace(const Context& context, std::vector<Group>& groups);

}  // namespace weft::compiler
