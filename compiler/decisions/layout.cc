#include "weft/compiler/decisions/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/compiler/decisions/quantised.h"
#include "weft/texture/axes.h"

namespace weft::compiler {

using ir::NodeId;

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
  const std::vector<bool> channels_last = texture::HasChannels(graph);
  std::vector<Layout> layouts;
  layouts.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    layouts.push_back(
        (channels_last[id] ? Layout::ChannelsLast : Layout::RowMajor)(graph[id].type.rank()));
  }
  return layouts;
}

std::vector<Layout> AssignLayouts(const ir::Graph& graph, int64_t panel, bool whole_patches) {
  std::vector<Layout> layouts = PreferredLayouts(graph);
  LayOutQuantisedWeights(graph, panel, layouts);
  for (const ir::Node& node : graph.nodes()) {
    if (node.op != ir::Op::kWinogradOutput || !whole_patches) continue;
    const NodeId products = node.operands[0];
    if (graph[products].op == ir::Op::kMatMul)
      layouts[products].order = layouts[graph[products].operands[0]].order = {1, 2, 0, 3};
  }
  const auto dense = [&](NodeId id) { layouts[id] = Layout::RowMajor(graph[id].type.rank()); };
  for (const ir::Input& input : graph.inputs()) dense(input.node);
  for (const ir::Output& output : graph.outputs()) dense(output.node);
  return layouts;
}

}  // namespace weft::compiler
