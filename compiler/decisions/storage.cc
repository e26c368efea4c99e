#include "weft/compiler/decisions/storage.h"

#include <algorithm>

#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/decisions/reads.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"
#include "weft/texture/assign.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using texture::kTexelLanes;

constexpr int kNoAxis = -1;

// A vector of filters must not straddle two groups.
bool GroupsAlignWithTexels(const ir::Graph& graph, const Node& conv) {
  const int64_t groups = conv.ints("groups")[0];
  return groups == 1 || IsDepthwise(graph, conv) ||
         Mod(conv.type.shape[1], groups * kTexelLanes) == 0;
}

// The axis of the anchor that its schedule lays lanes along when it stores.
int LaneAxis(const Context& context, const Group& group) {
  const Node& anchor = context.graph[group.anchor()];
  if (anchor.op == Op::kMatMul || anchor.op == Op::kWinogradInput) return anchor.type.rank() - 1;
  if (anchor.op == Op::kConv) return GroupsAlignWithTexels(context.graph, anchor) ? 1 : kNoAxis;
  if (KindOf(anchor.op) == ir::OpKind::kWindow) return 1;
  if (KindOf(anchor.op) != ir::OpKind::kReduce) return kNoAxis;
  const ir::Shape& full = context.graph[anchor.operands[0]].type.shape;
  const int inner = context.layouts[anchor.operands[0]].InnermostAxis(full);
  const auto view = std::ranges::find_if(
      group.members, [&](NodeId id) { return IsInvertibleView(context.graph[id].op); });
  return context.graph[*(view - 1)].type.shape[inner] == full[inner] ? inner : kNoAxis;
}

// The axis of the view's result along which the fours of its operand's `axis` stay whole.
int FollowAxis(const ir::Graph& graph, const Node& view, int axis) {
  if (view.op == Op::kTranspose) {
    const Dims perm = view.ints("perm");
    return static_cast<int>(std::ranges::find(perm, axis) - perm.begin());
  }
  const absl::Span<const Expr> from = graph[view.operands[0]].type.shape;
  const absl::Span<const Expr> to = view.type.shape;
  for (int i = 0; i < std::ssize(to); ++i) {
    const bool whole =
        to[i] == from[axis] || (Mod(to[i], kTexelLanes) == 0 && Mod(from[axis], kTexelLanes) == 0);
    if (whole && Product(to.subspan(i + 1)) == Product(from.subspan(axis + 1))) return i;
  }
  return kNoAxis;
}

bool WritesWholeTexels(const Context& context, const Group& group, int packed_axis) {
  const ir::Graph& graph = context.graph;
  if (graph[group.anchor()].op == Op::kScatter) return false;
  if (packed_axis == kNoAxis || !IsAnchor(graph[group.anchor()].op) ||
      graph[group.root()].type.shape[packed_axis] == 1)
    return true;
  int axis = LaneAxis(context, group);
  for (const NodeId id : group.members) {
    if (axis != kNoAxis && IsInvertibleView(graph[id].op))
      axis = FollowAxis(graph, graph[id], axis);
  }
  return axis == packed_axis;
}

texture::Kernel Describe(const Context& context, const Group& group, const std::vector<int>& axes,
                         const std::vector<bool>& halves) {
  const ir::Graph& graph = context.graph;
  const Node& anchor = graph[group.anchor()];
  texture::Kernel kernel = {group.root(), WritesWholeTexels(context, group, axes[group.root()])};
  for (const Read& read : ReadsOf(context, group)) {
    const Node& node = graph[read.node];
    texture::Read entry = {read.node, !read.indexed, axes[read.node],
                           halves[read.node] || node.type.dtype == DType::kF16};
    if (node.op == Op::kConst && anchor.op == Op::kConv && anchor.operands[1] == read.node) {
      entry.can_be_texture &= GroupsAlignWithTexels(graph, anchor);
      entry.axis = 0;
      entry.window.assign(node.value.dims().begin() + 2, node.value.dims().end());
    } else if (node.op == Op::kConst && anchor.op == Op::kMatMul &&
               anchor.operands[1] == read.node) {
      entry.axis = node.type.rank() - 1;
      if (graph[anchor.operands[0]].op == Op::kWinogradInput) entry.window = {3, 3};
    }
    const bool is_operand = std::ranges::count(anchor.operands, read.node) > 0;
    kernel.reads.insert(is_operand ? kernel.reads.begin() : kernel.reads.end(), entry);
  }
  return kernel;
}

}  // namespace

StoragePlan AssignStorage(const Context& context, const std::vector<Group>& groups,
                          const std::vector<bool>& halves, bool textures) {
  const ir::Graph& graph = context.graph;
  std::vector<int> axes;
  for (const Layout& layout : PreferredLayouts(graph))
    axes.push_back(layout.order.empty() ? kNoAxis : static_cast<int>(layout.order.back()));
  std::vector<texture::Kernel> kernels;
  for (const Group& group : groups) kernels.push_back(Describe(context, group, axes, halves));
  texture::Limits limits = context.profile.texture_limits;
  if (!textures) limits.max_reads = 0;
  texture::Assignment assignment = AssignScopes(graph, kernels, axes, limits);

  StoragePlan plan;
  if (textures) plan.why_not_texture[kNoNode] = "it is read through a pointer";
  const auto storage = [&](NodeId id, const texture::Choice& choice) {
    if (!choice.packing.is_texture() && textures) plan.why_not_texture.emplace(id, choice.why_not);
    return Storage{halves[id] ? DType::kF16 : graph[id].type.dtype, choice.packing};
  };
  for (const ir::Input& input : graph.inputs()) storage(input.node, assignment.homes[input.node]);
  auto copy = assignment.copies.begin();
  for (int k = 0; k < std::ssize(groups); ++k) {
    for (; copy != assignment.copies.end() && copy->before == k; ++copy) {
      const NodeId id = copy->tensor;
      plan.groups.push_back({.members = {id},
                             .is_copy = true,
                             .result = storage(id, {copy->packing}),
                             .reads = {{id, storage(id, assignment.homes[id])}}});
    }
    Group& group = plan.groups.emplace_back(groups[k]);
    group.result = storage(group.root(), assignment.homes[group.root()]);
    for (size_t i = 0; i < kernels[k].reads.size(); ++i) {
      const NodeId id = kernels[k].reads[i].tensor;
      group.reads[id] = storage(id, assignment.reads[k][i]);
    }
    // No kernel may read and write one image.
    if (group.overwrites &&
        (group.result.packing.is_texture() || group.reads[*group.overwrites] != group.result))
      group.overwrites.reset();
  }
  return plan;
}

}  // namespace weft::compiler
