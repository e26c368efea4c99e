#include <map>
#include <tuple>
#include <utility>

#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::ir {

absl::StatusOr<Graph> EliminateCommonSubexpressions(const Graph& graph) {
  // Constants compare by their bytes, which `graph` keeps alive.
  using Key = std::tuple<Op, std::vector<NodeId>, Attrs, DType, Shape, std::string_view>;
  std::map<Key, NodeId> seen;
  return Rewrite(graph, [&](Graph& target, Node node) -> absl::StatusOr<NodeId> {
    const std::string_view bytes(node.value.bytes().data(), node.value.bytes().size());
    const auto [entry, added] = seen.emplace(
        Key(node.op, node.operands, node.attrs, node.type.dtype, node.type.shape, bytes), 0);
    if (added) {
      WEFT_ASSIGN_OR_RETURN(entry->second, target.Add(std::move(node)));
    }
    return entry->second;
  });
}

}  // namespace weft::ir
