#include "weft/compiler/control/setup.h"

#include <map>
#include <utility>

#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/queries.h"
#include "weft/support/status.h"

namespace weft::compiler {

using ir::NodeId;

absl::StatusOr<ir::Graph> MoveToSetup(const ir::Graph& region, const std::vector<NodeId>& constants,
                                      ir::Graph& setup) {
  std::map<NodeId, NodeId> moved;
  std::map<NodeId, std::string> names;
  for (const NodeId constant : constants) {
    for (const NodeId id :
         Ancestors(region, constant, [&](NodeId n) { return moved.contains(n); })) {
      ir::Node node = region[id];
      for (NodeId& operand : node.operands) operand = moved.at(operand);
      WEFT_ASSIGN_OR_RETURN(moved[id], setup.Add(std::move(node)));
    }
    names[constant] =
        absl::StrCat(region[constant].name, " (constant ", setup.outputs().size(), ")");
    setup.AddOutput(names[constant], moved.at(constant));
  }
  const auto rule = [&](ir::Graph& target, ir::Node node, NodeId id, const auto&) {
    return names.contains(id) ? target.AddInput(names[id], node.type) : target.Add(std::move(node));
  };
  WEFT_ASSIGN_OR_RETURN(const ir::Graph cut, ir::RewriteKnowingSource(region, rule));
  return ir::EliminateDeadCode(cut);
}

void TakeFromSetup(Region& region, int first, int count) {
  const auto take = [&](StepList& list) {
    for (int i = count - 1; i >= 0; --i, list.inputs.pop_back()) {
      StepList::Tensor& tensor = list.tensors[list.inputs.back()];
      tensor.role = StepList::Role::kWeight;
      tensor.computed = first + i;
    }
  };
  take(region.main);
  if (region.fallback) take(*region.fallback);
}

}  // namespace weft::compiler
