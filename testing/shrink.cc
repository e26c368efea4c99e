#include "weft/testing/shrink.h"

#include <optional>
#include <utility>
#include <vector>

#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"

namespace weft {
namespace {

using ir::NodeId;

struct Edit {
  NodeId result;
  NodeId removed = -1;
  NodeId substitute = -1;  // For the node that is removed; by default a new input.
};

bool IsControl(const ir::Node& node) { return KindOf(node.op) == ir::OpKind::kControl; }

std::vector<bool> Needed(const ir::Graph& graph, const Edit& edit, bool all_control) {
  std::vector<bool> needed(graph.size(), false);
  needed[edit.result] = true;
  for (NodeId id = edit.result; id >= 0; --id) {
    if (all_control && IsControl(graph[id])) needed[id] = true;
    if (!needed[id]) continue;
    if (id == edit.removed && edit.substitute >= 0) needed[edit.substitute] = true;
    for (const NodeId operand : id == edit.removed ? std::vector<NodeId>() : graph[id].operands)
      needed[operand] = true;
  }
  return needed;
}

absl::StatusOr<ir::Graph> Apply(const ir::Graph& graph, const Edit& edit, bool all_control) {
  const std::vector<bool> needed = Needed(graph, edit, all_control);
  ir::Graph edited;
  const auto require_after = [&](NodeId control) -> absl::Status {
    for (const Check& check : ir::GraphAccess::ChecksAfter(graph, control))
      WEFT_RETURN_IF_ERROR(edited.Require(check.condition, [&] { return check.message; }));
    return absl::OkStatus();
  };
  std::vector<NodeId> mapped(graph.size(), -1);
  for (const ir::Input& input : graph.inputs()) {
    // The first gives the dims their values.
    if (!needed[input.node] && !edited.inputs().empty()) continue;
    WEFT_ASSIGN_OR_RETURN(mapped[input.node], edited.AddInput(input.name, input.declared));
  }
  WEFT_RETURN_IF_ERROR(require_after(ir::GraphAccess::kStart));
  for (NodeId id = 0; id <= edit.result; ++id) {
    ir::Node node = graph[id];
    if (!needed[id] || node.op == ir::Op::kInput) continue;
    if (id == edit.removed) {
      WEFT_ASSIGN_OR_RETURN(mapped[id],
                            edit.substitute >= 0
                                ? mapped[edit.substitute]
                                : edited.AddInput(absl::StrCat("v", graph.size()), node.type));
      continue;
    }
    for (NodeId& operand : node.operands) operand = mapped[operand];
    WEFT_ASSIGN_OR_RETURN(mapped[id], edited.Add(std::move(node)));
    if (IsControl(graph[id])) WEFT_RETURN_IF_ERROR(require_after(id));
  }
  edited.AddOutput("y", mapped[edit.result]);
  WEFT_RETURN_IF_ERROR(Verify(edited));
  return edited;
}

// Those that remove the most come first.
std::vector<Edit> Edits(const ir::Graph& graph) {
  std::vector<Edit> edits;
  std::vector<NodeId> computed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].operands.empty() || ir::GraphAccess::IsStatic(graph, id) ||
        (IsControl(graph[id]) && graph[id].op != ir::Op::kResult))
      continue;
    computed.push_back(id);
    edits.push_back({id});
  }
  const NodeId result = graph.outputs()[0].node;
  std::ranges::reverse(computed);
  for (const NodeId id : computed) {
    edits.push_back({result, id});
    for (const NodeId operand : graph[id].operands) {
      if (graph[operand].type == graph[id].type) edits.push_back({result, id, operand});
    }
  }
  return edits;
}

std::optional<ir::Graph> Smaller(const ir::Graph& graph,
                                 absl::FunctionRef<bool(const ir::Graph&)> fails) {
  for (const Edit& edit : Edits(graph)) {
    absl::StatusOr<ir::Graph> edited = Apply(graph, edit, /*all_control=*/false);
    if (!edited.ok()) edited = Apply(graph, edit, /*all_control=*/true);
    if (edited.ok() && edited->size() < graph.size() && fails(*edited)) return *std::move(edited);
  }
  return std::nullopt;
}

}  // namespace

ir::Graph Shrink(ir::Graph graph, absl::FunctionRef<bool(const ir::Graph&)> fails) {
  while (std::optional<ir::Graph> smaller = Smaller(graph, fails)) graph = *std::move(smaller);
  return graph;
}

}  // namespace weft
