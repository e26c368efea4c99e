// Which computed tensors a kernel reads, and which of them it could write its result over.
#pragma once

#include <vector>

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

struct Read {
  ir::NodeId node;
  // Both are activations of the same type and layout, and each element is read only by the
  // work-item that then writes that element of the result.
  bool overwritable;
};

// Each of the other groups' roots that `group` reads, once.
std::vector<Read> ReadsOf(const Context& context, const Group& group);

bool IsOutput(const ir::Graph& graph, ir::NodeId id);

}  // namespace weft::compiler
