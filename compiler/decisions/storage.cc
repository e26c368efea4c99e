#include "weft/compiler/decisions/storage.h"

#include <algorithm>

#include "weft/compiler/decisions/reads.h"
#include "weft/ir/op_kind.h"
#include "weft/texture/assign.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using texture::kTexelLanes;

constexpr int kNoAxis = AccessPattern::kNoAxis;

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

bool WritesWholeTexels(const ir::Graph& graph, const Group& group, const AccessPattern& pattern,
                       int packed_axis) {
  if (pattern.reads_result) return false;
  if (packed_axis == kNoAxis || pattern.lane_axis == AccessPattern::kAnyAxis ||
      graph[group.root()].type.shape[packed_axis] == 1)
    return true;
  int axis = pattern.lane_axis;
  for (const NodeId id : group.members) {
    if (axis != kNoAxis && IsInvertibleView(graph[id].op))
      axis = FollowAxis(graph, graph[id], axis);
  }
  return axis == packed_axis;
}

texture::Kernel Describe(const Context& context, const Group& group, const AccessPattern& pattern,
                         const std::vector<int>& axes, const std::vector<bool>& halves) {
  const ir::Graph& graph = context.graph;
  const Node& anchor = graph[group.anchor()];
  texture::Kernel kernel = {group.root(),
                            WritesWholeTexels(graph, group, pattern, axes[group.root()])};
  for (const Read& read : ReadsOf(context, group)) {
    const Node& node = graph[read.node];
    texture::Read entry = {read.node, !read.indexed, axes[read.node],
                           halves[read.node] || node.type.dtype == DType::kF16};
    if (pattern.weights && anchor.operands[1] == read.node) {
      entry.can_be_texture &= pattern.weights->can_be_texture;
      entry.axis = pattern.weights->axis;
      entry.window.assign(pattern.weights->window.begin(), pattern.weights->window.end());
    }
    const bool is_operand = std::ranges::count(anchor.operands, read.node) > 0;
    kernel.reads.insert(is_operand ? kernel.reads.begin() : kernel.reads.end(), entry);
  }
  return kernel;
}

}  // namespace

StoragePlan AssignStorage(const Context& context, const std::vector<Group>& groups,
                          const std::vector<AccessPattern>& patterns,
                          const std::vector<bool>& halves, bool textures) {
  const ir::Graph& graph = context.graph;
  std::vector<int> axes;
  for (const Layout& layout : PreferredLayouts(graph))
    axes.push_back(layout.order.empty() ? kNoAxis : static_cast<int>(layout.order.back()));
  std::vector<texture::Kernel> kernels;
  for (size_t i = 0; i < groups.size(); ++i)
    kernels.push_back(Describe(context, groups[i], patterns[i], axes, halves));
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
  // What is copied whole is copied once, before the bands.
  for (texture::Copy& copy : assignment.copies) {
    const Group& reader = groups[copy.before];
    if (reader.IsInBands(Bands::Place::kLast) && copy.tensor != graph[reader.anchor()].operands[0])
      copy.before -= 2;
  }
  std::ranges::stable_sort(assignment.copies, {}, &texture::Copy::before);
  auto copy = assignment.copies.begin();
  for (int k = 0; k < std::ssize(groups); ++k) {
    for (; copy != assignment.copies.end() && copy->before == k; ++copy) {
      const NodeId id = copy->tensor;
      std::optional<Bands> bands =
          groups[k].IsInBands(Bands::Place::kFirst) ? std::nullopt : groups[k].bands;
      if (bands) bands->place = Bands::Place::kMiddle;
      plan.groups.push_back({.members = {id},
                             .bands = bands,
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
