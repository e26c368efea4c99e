// Which tensors a kernel reads, and which of them it could write its result over.
#pragma once

#include <vector>

#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"

namespace weft::compiler {

struct Read {
  ir::NodeId node;
  // Both are activations of the same type and layout, and each element is read only by the
  // work-item that then writes that element of the result.
  bool overwritable;
  // It must be read from a buffer: its addresses come from data, or it is packed weights or state.
  bool indexed;
};

// Each tensor that `group` loads, once.
std::vector<Read> ReadsOf(const Context& context, const Group& group);

}  // namespace weft::compiler
