// The passes that are a line or two over Rewrite, and their order.
#include "weft/ir/passes/passes.h"

#include <algorithm>
#include <utility>

#include "weft/ir/fold.h"
#include "weft/ir/passes/rewrite.h"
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

absl::StatusOr<Graph> Fold(const Graph& graph, bool shapes, bool constants) {
  int64_t budget = FoldingBudget(graph);
  const auto rule = [&](Graph& target, Node node) -> absl::StatusOr<NodeId> {
    WEFT_ASSIGN_OR_RETURN(const NodeId id, target.Add(std::move(node)));
    std::optional<Node> folded = shapes ? FoldShape(target, id) : std::nullopt;
    if (!folded && constants)
      folded = FoldConstant(target, id, std::max(budget, kMaxShapeElements));
    if (folded) budget -= folded->value.size();
    return folded ? target.Add(*std::move(folded)) : id;
  };
  WEFT_ASSIGN_OR_RETURN(const Graph folded, Rewrite(graph, rule));
  return EliminateDeadCode(folded);
}

// One sweep does both, since each gives the other work.
absl::StatusOr<Graph> FoldAll(const Graph& graph) { return Fold(graph, true, true); }

}  // namespace

absl::StatusOr<Graph> FoldConstants(const Graph& graph) { return Fold(graph, false, true); }
absl::StatusOr<Graph> FoldShapes(const Graph& graph) { return Fold(graph, true, false); }

absl::StatusOr<Graph> EliminateDeadCode(const Graph& graph) {
  return Rewrite(graph, [](Graph& target, Node node) { return target.Add(std::move(node)); });
}

absl::StatusOr<Graph> Simplify(const Graph& graph) {
  if (graph.has_control()) return graph;
  WEFT_ASSIGN_OR_RETURN(Graph result, FoldViews(graph));
  for (const Pass pass : {FoldAll, EliminateCommonSubexpressions}) {
    WEFT_ASSIGN_OR_RETURN(result, pass(result));
  }
  return result;
}

}  // namespace weft::ir
