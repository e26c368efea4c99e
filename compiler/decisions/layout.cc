#include "weft/compiler/decisions/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/compiler/decisions/quantised.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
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

Layout Layout::RowMajor(int rank) {
  Layout layout = {Dims(rank)};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  return layout;
}

Layout Layout::ChannelsLast(int rank) {
  Layout layout = RowMajor(rank);
  std::rotate(layout.order.begin() + 1, layout.order.begin() + 2, layout.order.end());
  return layout;
}

int Layout::InnermostAxis(const ir::Shape& shape) const {
  const auto found =
      std::find_if(order.rbegin(), order.rend(), [&](int64_t axis) { return shape[axis] != 1; });
  return found == order.rend() ? -1 : static_cast<int>(*found);
}

std::vector<Layout> PreferredLayouts(const ir::Graph& graph) {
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
  std::vector<bool> channels_last(graph.size(), false);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (channels_last[id]) continue;
    channels_last[id] = true;
    pending.insert(pending.end(), linked[id].begin(), linked[id].end());
  }
  std::vector<Layout> layouts;
  layouts.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    layouts.push_back(
        (channels_last[id] ? Layout::ChannelsLast : Layout::RowMajor)(graph[id].type.rank()));
  }
  return layouts;
}

std::vector<Layout> AssignLayouts(const ir::Graph& graph, int64_t panel) {
  std::vector<Layout> layouts = PreferredLayouts(graph);
  LayOutQuantisedWeights(graph, panel, layouts);
  const auto dense = [&](NodeId id) { layouts[id] = Layout::RowMajor(graph[id].type.rank()); };
  for (const ir::Input& input : graph.inputs()) dense(input.node);
  for (const ir::Output& output : graph.outputs()) dense(output.node);
  return layouts;
}

}  // namespace weft::compiler
