// Builds a graph again, node by node. Unlike ir::Rewrite, it takes control ops, and leaves the
// inputs and the outputs to its caller.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/ir/builder.h"

namespace weft::compiler {

class Rebuilder {
 public:
  // `graph` outlives it.
  explicit Rebuilder(const ir::Graph& graph) : graph_(graph), mapped_(graph.size(), -1) {}
  // For a graph with no control ops, whose facts hold from its start. It copies the inputs.
  void CopySignature();

  ir::Builder& builder() { return builder_; }
  // What stands for a node of the old graph.
  ir::Value operator[](ir::NodeId id) { return {builder_, mapped_[id]}; }
  void Set(ir::NodeId id, ir::Value value) { mapped_[id] = value.id(); }

  void CopyInput(const ir::Input& input);
  // With no folding, and with its name and its origin.
  ir::Value Add(ir::Node node);
  // Calls `rule` for every node but the inputs, with its operands mapped, and adds the checks.
  void CopyNodes(absl::FunctionRef<ir::Value(ir::NodeId id, ir::Node node)> rule);
  absl::StatusOr<ir::Graph> Finish() &&;

 private:
  void CopyChecks(ir::NodeId after);

  const ir::Graph& graph_;
  ir::Builder builder_;
  std::vector<ir::NodeId> mapped_;
};

}  // namespace weft::compiler
