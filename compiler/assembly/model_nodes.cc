#include "weft/compiler/assembly/model_nodes.h"

#include <algorithm>
#include <set>

#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"
#include "weft/support/scanner.h"

namespace weft::compiler {
namespace {

using ir::NodeId;

void AddNodes(absl::string_view origin, std::vector<StepList::Node>& nodes) {
  constexpr absl::string_view kStart = "node \"";
  // A quote within a name is escaped, so this finds no more than the starts.
  for (size_t at = origin.find(kStart); at != origin.npos; at = origin.find(kStart, at + 1)) {
    Scanner scanner(origin.substr(at + kStart.size() - 1));
    const std::optional<std::string> name = scanner.Quoted();
    if (!name || !scanner.Consume("(")) continue;
    const StepList::Node node = {*name, std::string(scanner.Word())};
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
}

}  // namespace

std::vector<StepList::Node> ModelNodesOf(const Task& task) {
  const ir::Graph& graph = task.graph();
  const Group& group = task.group();
  std::vector<NodeId> written = {group.root()};
  if (group.trips) written = group.trips->stages;
  std::set<NodeId> computed;
  for (const NodeId id : written) {
    for (const NodeId part : Ancestors(
             graph, id, [&](NodeId n) { return n != id && (group.is_copy || task.IsLoaded(n)); }))
      computed.insert(part);
  }
  std::vector<StepList::Node> nodes;
  AddNodes(task.anchor().origin, nodes);
  for (const NodeId id : computed) {
    // Many nodes share a constant and its views, which bear the name of the first.
    const bool is_shared = ir::GraphAccess::IsStatic(graph, id) &&
                           (graph[id].operands.empty() || IsSimpleView(graph[id].op));
    if (!is_shared) AddNodes(graph[id].origin, nodes);
  }
  return nodes;
}

}  // namespace weft::compiler
