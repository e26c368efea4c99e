#include "weft/compiler/rewrites/channels_last.h"

#include <algorithm>
#include <map>
#include <utility>

#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

constexpr int64_t kManyChannels = 16;

bool SlidesOverInput(const ir::Graph& graph, const ir::Node& node) {
  // Winograd's transform copies its input anyway, a band at a time.
  if (node.op != ir::Op::kConv && node.op != ir::Op::kWindowSum && node.op != ir::Op::kWindowMax)
    return false;
  const ir::Node& input = graph[node.operands[0]];
  const ir::Shape& shape = input.type.shape;
  return input.op == ir::Op::kInput && shape[1].AsConstant().value_or(0) >= kManyChannels &&
         Product(absl::MakeConstSpan(shape).subspan(2)).AsConstant().value_or(kInt64Max) >= 64;
}

}  // namespace

absl::StatusOr<ir::Graph> CopyInputsChannelsLast(ir::Graph graph, const Profile& profile) {
  if (profile.lockstep ||
      std::ranges::none_of(graph.nodes(), [&](const auto& n) { return SlidesOverInput(graph, n); }))
    return graph;
  std::map<ir::NodeId, ir::NodeId> copies;
  const auto rule = [&](ir::Graph& target, ir::Node node) -> absl::StatusOr<ir::NodeId> {
    if (!SlidesOverInput(target, node)) return target.Add(std::move(node));
    const ir::NodeId input = node.operands[0];
    if (!copies.contains(input)) {
      WEFT_ASSIGN_OR_RETURN(copies[input], target.Add({.op = ir::Op::kCast,
                                                       .operands = {input},
                                                       .type = {target[input].type.dtype},
                                                       .origin = node.origin,
                                                       .layer = node.layer}));
    }
    node.operands[0] = copies[input];
    return target.Add(std::move(node));
  };
  return ir::Rewrite(graph, rule);
}

}  // namespace weft::compiler
