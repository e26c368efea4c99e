#include "weft/compiler/rewrites/tied_tables.h"

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

bool AreTransposes(const HostTensor& a, const HostTensor& b) {
  if (a.rank() != 2 || a.dtype() != b.dtype() || b.dims() != Dims{a.dims()[1], a.dims()[0]})
    return false;
  const int64_t width = SizeOf(a.dtype());
  for (int64_t i = 0; i < a.size(); ++i) {
    const int64_t j = i % a.dims()[1] * a.dims()[0] + i / a.dims()[1];
    if (std::memcmp(&a.bytes()[i * width], &b.bytes()[j * width], width) != 0) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<ir::Graph> ShareTiedTables(ir::Graph graph) {
  std::vector<NodeId> tables;
  std::map<NodeId, NodeId> table_of;  // By the weights.
  for (const Node& node : graph.nodes()) {
    if (node.op == Op::kGather && node.operands.size() == 2 && node.ints("axes")[0] < 0 &&
        graph[node.operands[0]].value.rank() == 2)
      tables.push_back(node.operands[0]);
    if (node.op != Op::kMatMul || graph[node.operands[1]].op != Op::kConst) continue;
    for (const NodeId table : tables) {
      if (table < node.operands[1] &&
          AreTransposes(graph[table].value, graph[node.operands[1]].value))
        table_of[node.operands[1]] = table;
    }
  }
  if (table_of.empty()) return graph;
  std::map<NodeId, NodeId> weights_of;
  for (const auto& [weights, table] : table_of) weights_of.emplace(table, weights);
  const auto rule = [&](ir::Graph& target, Node node, NodeId id,
                        const std::vector<NodeId>& mapped) -> absl::StatusOr<NodeId> {
    if (table_of.contains(id)) return target[mapped[table_of[id]]].operands[0];
    if (!weights_of.contains(id)) return target.Add(std::move(node));
    WEFT_ASSIGN_OR_RETURN(const NodeId weights, target.Add(graph[weights_of[id]]));
    return target.Add({Op::kTranspose, {weights}, {{"perm", {1, 0}}}});
  };
  return ir::RewriteKnowingSource(graph, rule);
}

std::set<NodeId> TiedTables(const ir::Graph& graph) {
  std::set<NodeId> tables;
  for (const Node& node : graph.nodes()) {
    if (node.op != Op::kGather) continue;
    const Node& table = graph[node.operands[0]];
    if (table.op == Op::kTranspose && graph[table.operands[0]].op == Op::kConst)
      tables.insert(table.operands[0]);
  }
  return tables;
}

}  // namespace weft::compiler
