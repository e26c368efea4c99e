#include "weft/compiler/decisions/task.h"

#include "weft/ir/op_kind.h"

namespace weft::compiler {

bool Task::writes_texels() const {
  const texture::Packing packing = group_.result.packing;
  return packing.is_texture() && graph()[group_.root()].type.shape[packing.axis] != 1;
}

Storage Task::StorageOf(ir::NodeId id) const {
  while (!IsLoaded(id) && IsSimpleView(graph()[id].op)) id = graph()[id].operands[0];
  const auto found = group_.reads.find(id);
  return found != group_.reads.end() ? found->second : Storage{graph()[id].type.dtype};
}

bool Task::IsCopy() const {
  ir::NodeId id = group_.root();
  if (group_.is_copy) return graph()[id].op != ir::Op::kInput;  // That is packing.
  while (group_.members.size() == 1 && IsInvertibleView(graph()[id].op)) {
    id = graph()[id].operands[0];
    if (context_.stored[id]) return true;
  }
  return false;
}

}  // namespace weft::compiler
