#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::ir {
namespace {

// All that decides a node's value, but for its operands. Constants compare by their bytes.
auto Meaning(const Node& node) {
  return std::tuple<Op, const Attrs&, DType, const Shape&, std::string_view>(
      node.op, node.attrs, node.type.dtype, node.type.shape,
      {node.value.bytes().data(), node.value.bytes().size()});
}

}  // namespace

absl::StatusOr<Graph> EliminateCommonSubexpressions(const Graph& graph) {
  // A key points into `graph`. Copies of the nodes would leave the heap full of holes between those
  // of the result, which slows every later allocation on a long graph.
  using Key = std::pair<absl::InlinedVector<NodeId, 4>, const Node*>;
  const auto less = [](const Key& a, const Key& b) {
    return a.first != b.first ? a.first < b.first : Meaning(*a.second) < Meaning(*b.second);
  };
  absl::btree_map<Key, NodeId, decltype(less)> seen;
  const auto rule = [&](Graph& target, Node node, NodeId id,
                        const std::vector<NodeId>&) -> absl::StatusOr<NodeId> {
    const auto [entry, added] =
        seen.try_emplace(Key({node.operands.begin(), node.operands.end()}, &graph[id]), 0);
    if (added) {
      WEFT_ASSIGN_OR_RETURN(entry->second, target.Add(std::move(node)));
    }
    return entry->second;
  };
  return RewriteKnowingSource(graph, rule);
}

}  // namespace weft::ir
