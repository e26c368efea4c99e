#include "weft/compiler/assembly/fallback.h"

#include <map>

namespace weft::compiler {

StoragePlan FallbackStorage(const ir::Graph& graph, const StoragePlan& main,
                            StoragePlan on_buffers) {
  std::map<ir::NodeId, const Group*> by_root;
  for (const Group& group : main.groups) {
    if (!group.is_copy) by_root[group.root()] = &group;
  }
  for (Group& group : on_buffers.groups) {
    for (const auto& [id, storage] : by_root.at(group.root())->reads) {
      if (graph[id].op == ir::Op::kConst && id != group.overwrites) group.reads[id] = storage;
    }
  }
  on_buffers.is_fallback = true;
  return on_buffers;
}

}  // namespace weft::compiler
