#include "weft/compiler/rewrites/rebuild.h"

#include <utility>

#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"

namespace weft::compiler {

void Rebuilder::CopySignature() {
  absl::StatusOr<ir::Graph> clone = ir::GraphAccess::CloneSignature(graph_);
  if (!clone.ok()) {
    builder_.Fail(clone.status());
    return;
  }
  builder_.graph() = *std::move(clone);
  for (size_t i = 0; i < graph_.inputs().size(); ++i)
    mapped_[graph_.inputs()[i].node] = builder_.graph().inputs()[i].node;
}

void Rebuilder::CopyInput(const ir::Input& input) {
  ir::Graph& target = builder_.graph();
  const absl::StatusOr<ir::NodeId> id = input.is_symbol
                                            ? target.AddSymbolInput(input.name)
                                            : target.AddInput(input.name, input.declared);
  Set(input.node, id.ok() ? ir::Value(builder_, *id) : builder_.Fail(id.status()));
}

ir::Value Rebuilder::Add(ir::Node node) {
  if (!builder_.ok()) return {builder_, -1};
  const absl::StatusOr<ir::NodeId> id = builder_.graph().Add(std::move(node));
  return id.ok() ? ir::Value(builder_, *id) : builder_.Fail(id.status());
}

void Rebuilder::CopyChecks(ir::NodeId after) {
  builder_.set_origin("");
  for (const Check& check : ir::GraphAccess::ChecksAfter(graph_, after))
    builder_.Require(check.condition, check.message);
}

void Rebuilder::CopyNodes(absl::FunctionRef<ir::Value(ir::NodeId, ir::Node)> rule) {
  CopyChecks(ir::GraphAccess::kStart);
  for (ir::NodeId id = 0; id < graph_.size() && builder_.ok(); ++id) {
    if (graph_[id].op == ir::Op::kInput) continue;
    ir::Node node = graph_[id];
    for (ir::NodeId& operand : node.operands) operand = mapped_[operand];
    builder_.set_origin(node.origin, node.layer);
    Set(id, rule(id, std::move(node)));
    if (KindOf(graph_[id].op) == ir::OpKind::kControl) CopyChecks(id);
  }
}

absl::StatusOr<ir::Graph> Rebuilder::Finish() && {
  WEFT_RETURN_IF_ERROR(builder_.status());
  return std::move(builder_.graph());
}

}  // namespace weft::compiler
