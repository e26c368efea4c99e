#include "weft/compiler/decisions/storage.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/decisions/concat_in_place.h"
#include "weft/compiler/decisions/reads.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"
#include "weft/texture/annotate.h"
#include "weft/texture/axes.h"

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

// A copy takes the bands of the group that first reads it. What is copied whole is copied once,
// before the bands.
void InsertCopy(const ir::Graph& graph, const Group& reader, Group copy,
                std::vector<Group>& groups) {
  auto place = groups.end();
  if (reader.IsInBands(Bands::Place::kLast) && copy.root() != graph[reader.anchor()].operands[0]) {
    do {
      --place;
    } while (!place->IsInBands(Bands::Place::kFirst));
  } else if (reader.bands && !reader.IsInBands(Bands::Place::kFirst)) {
    copy.bands = reader.bands;
    copy.bands->place = Bands::Place::kMiddle;
  }
  groups.insert(place, std::move(copy));
}

StoragePlan OnBuffers(const Context& context, const std::vector<Group>& groups,
                      const std::vector<DType>& dtypes) {
  StoragePlan plan = {groups};
  for (Group& group : plan.groups) {
    group.result = {dtypes[group.root()]};
    for (const Read& read : ReadsOf(context, group)) group.reads[read.node] = {dtypes[read.node]};
  }
  return plan;
}

// `annotation` has a kernel for each of `groups`.
StoragePlan OnTextures(const ir::Graph& graph, const std::vector<Group>& groups,
                       const std::vector<DType>& dtypes, const texture::Annotation& annotation) {
  StoragePlan plan = {.why_not_texture = {{kNoNode, "it is read through a pointer"}}};
  const auto storage = [&](NodeId id) {
    const texture::Annotation::Tensor& tensor = annotation.tensors[id];
    if (!tensor.scope.packing.is_texture())
      plan.why_not_texture.emplace(tensor.source, tensor.scope.why_not);
    return Storage{dtypes[tensor.source], tensor.scope.packing};
  };
  for (const ir::Input& input : annotation.graph.inputs()) storage(input.node);
  auto next = groups.begin();
  for (const texture::Annotation::Step& step : annotation.steps) {
    Group group = step.is_copy ? Group{{annotation.tensors[step.result].source}} : *next++;
    group.is_copy = step.is_copy;
    group.result = storage(step.result);
    for (const NodeId id : step.reads) group.reads[annotation.tensors[id].source] = storage(id);
    if (step.is_copy) {
      InsertCopy(graph, *next, std::move(group), plan.groups);
    } else {
      plan.groups.push_back(std::move(group));
    }
  }
  return plan;
}

}  // namespace

absl::StatusOr<StoragePlan> AssignStorage(const Context& context, const std::vector<Group>& groups,
                                          const std::vector<AccessPattern>& patterns,
                                          const std::vector<bool>& halves, bool textures) {
  const ir::Graph& graph = context.graph;
  std::vector<DType> dtypes;
  for (NodeId id = 0; id < graph.size(); ++id)
    dtypes.push_back(halves[id] ? DType::kF16 : graph[id].type.dtype);
  StoragePlan plan;
  if (textures) {
    const std::vector<int> axes = texture::PackedAxes(graph);
    texture::Capabilities capabilities = {context.profile.texture_limits};
    for (size_t i = 0; i < groups.size(); ++i)
      capabilities.kernels.push_back(Describe(context, groups[i], patterns[i], axes, halves));
    WEFT_ASSIGN_OR_RETURN(const texture::Annotation annotation,
                          AnnotateScopes(graph, capabilities));
    plan = OnTextures(graph, groups, dtypes, annotation);
  } else {
    plan = OnBuffers(context, groups, dtypes);
    ConcatenateInPlace(context, plan.groups);
  }
  for (Group& group : plan.groups) {
    // No kernel may read and write one image.
    if (group.overwrites &&
        (group.result.packing.is_texture() || group.reads[*group.overwrites] != group.result))
      group.overwrites.reset();
  }
  return plan;
}

}  // namespace weft::compiler
