#include <algorithm>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::ir {
namespace {

// Makes a view of a view of the same kind read the inner one's operand.
void MergeWithOperand(const Graph& graph, Node& node) {
  if (node.operands.empty() || graph[node.operands[0]].op != node.op) return;
  const Node& inner = graph[node.operands[0]];
  if (node.op == Op::kTranspose) {
    for (Expr& axis : node.attrs["perm"]) axis = inner.attr("perm")[axis.constant()];
  } else if (node.op != Op::kReshape && node.op != Op::kBroadcast) {
    return;
  }
  node.operands = inner.operands;
}

bool DoesNothing(const Graph& graph, const Node& node) {
  if (node.operands.empty() || node.type != graph[node.operands[0]].type) return false;
  switch (node.op) {
    case Op::kTranspose:
      return std::ranges::is_sorted(node.ints("perm"));
    case Op::kSlice:
      return std::ranges::all_of(node.ints("steps"), [](int64_t step) { return step == 1; });
    default:
      return node.op == Op::kCast || KindOf(node.op) == OpKind::kView ||
             KindOf(node.op) == OpKind::kReduce;
  }
}

}  // namespace

absl::StatusOr<Graph> FoldViews(const Graph& graph) {
  const auto rule = [](Graph& target, Node node) -> absl::StatusOr<NodeId> {
    MergeWithOperand(target, node);
    WEFT_ASSIGN_OR_RETURN(const NodeId id, target.Add(std::move(node)));
    return DoesNothing(target, target[id]) ? target[id].operands[0] : id;
  };
  WEFT_ASSIGN_OR_RETURN(const Graph folded, Rewrite(graph, rule));
  return EliminateDeadCode(folded);
}

}  // namespace weft::ir
