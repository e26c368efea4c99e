// The passes that are a line or two over Rewrite, and their order.
#include "weft/ir/passes/passes.h"

#include <algorithm>
#include <utility>

#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/queries.h"
#include "weft/support/status.h"

namespace weft::ir {
namespace {

// The elements that folding may make in all. Each concatenation can double a constant, so without
// this a small file could stand for any amount of memory. The rest is left to the device.
int64_t FoldingBudget(const Graph& graph) {
  int64_t elements = 0;
  for (const Node& node : graph.nodes()) elements += node.value.size();
  return 8 * elements + (1 << 22);
}

absl::StatusOr<Graph> Fold(Graph graph, bool shapes, bool constants) {
  int64_t budget = FoldingBudget(graph);
  std::vector<int> uses = CountUses(graph);
  const auto rule = [&](Graph& target, Node node, NodeId source,
                        const std::vector<NodeId>& mapped) -> absl::StatusOr<NodeId> {
    WEFT_ASSIGN_OR_RETURN(const NodeId id, target.Add(std::move(node)));
    std::optional<Node> folded = shapes ? FoldShape(target, id) : std::nullopt;
    if (!folded && constants)
      folded = FoldConstant(target, id, std::max(budget, kMaxShapeElements));
    if (!folded) return id;
    budget -= folded->value.size();
    for (const NodeId operand : graph[source].operands) {
      if (--uses[operand] > 0) continue;
      GraphAccess::DropValue(graph, operand);
      GraphAccess::DropValue(target, mapped[operand]);
    }
    return target.Add(*std::move(folded));
  };
  WEFT_ASSIGN_OR_RETURN(graph, RewriteKnowingSource(graph, rule));
  return EliminateDeadCode(graph);
}

}  // namespace

absl::StatusOr<Graph> FoldConstants(const Graph& graph) { return Fold(graph, false, true); }
absl::StatusOr<Graph> FoldShapes(const Graph& graph) { return Fold(graph, true, false); }

absl::StatusOr<Graph> EliminateDeadCode(const Graph& graph) {
  return Rewrite(graph, [](Graph& target, Node node) { return target.Add(std::move(node)); });
}

absl::StatusOr<Graph> SimplifyOwned(Graph graph) {
  if (graph.has_control()) return graph;
  WEFT_ASSIGN_OR_RETURN(graph, FoldViews(graph));
  // One sweep folds both shapes and constants, since each gives the other work.
  WEFT_ASSIGN_OR_RETURN(graph, Fold(std::move(graph), true, true));
  return EliminateCommonSubexpressions(graph);
}

absl::StatusOr<Graph> Simplify(const Graph& graph) { return SimplifyOwned(graph); }

}  // namespace weft::ir
