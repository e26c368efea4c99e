#include "weft/texture/axes.h"

#include "weft/ir/op_kind.h"

namespace weft::texture {
namespace {

using ir::NodeId;
using ir::Op;

// Whether the axes of an operand mean the same as those of the result.
bool KeepsAxes(const ir::Graph& graph, const ir::Node& node, size_t position) {
  if (graph[node.operands[position]].type.rank() != node.type.rank()) return false;
  if (node.op == Op::kConv || node.op == Op::kGather || node.op == Op::kScatter)
    return position == 0;
  return node.op != Op::kReshape && node.op != Op::kTranspose && node.op != Op::kMatMul &&
         node.op != Op::kWinogradInput && node.op != Op::kWinogradOutput;
}

}  // namespace

std::vector<bool> HasChannels(const ir::Graph& graph) {
  std::vector<std::vector<NodeId>> linked(graph.size());
  std::vector<NodeId> pending;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.op == Op::kWinogradInput) {
      pending.push_back(node.operands[0]);
    } else if (node.op == Op::kConv || KindOf(node.op) == ir::OpKind::kWindow) {
      pending.push_back(id);
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!KeepsAxes(graph, node, i)) continue;
      linked[id].push_back(node.operands[i]);
      // A scalar that is spread over two tensors does not relate them.
      if (Product(graph[node.operands[i]].type.shape) != 1) linked[node.operands[i]].push_back(id);
    }
  }
  std::vector<bool> has_channels(graph.size(), false);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (has_channels[id]) continue;
    has_channels[id] = true;
    pending.insert(pending.end(), linked[id].begin(), linked[id].end());
  }
  return has_channels;
}

std::vector<int> PackedAxes(const ir::Graph& graph) {
  const std::vector<bool> has_channels = HasChannels(graph);
  std::vector<int> axes;
  for (NodeId id = 0; id < graph.size(); ++id)
    axes.push_back(has_channels[id] ? 1 : graph[id].type.rank() - 1);
  return axes;
}

}  // namespace weft::texture
