#include "weft/ir/interpreter.h"

#include <utility>

#include "weft/ir/ops/op_def.h"
#include "weft/support/scanner.h"

namespace weft::ir {

absl::StatusOr<HostTensor> EvaluateNode(const Node& node, std::vector<HostTensor> operands,
                                        const Bindings& dims) {
  Evaluation evaluation = {node, std::move(operands)};
  for (const auto& [key, list] : node.attrs) {
    WEFT_ASSIGN_OR_RETURN(evaluation.attrs[key], Evaluator(list).Evaluate(dims));
  }
  WEFT_ASSIGN_OR_RETURN(Dims shape, Evaluator(node.type.shape).Evaluate(dims));
  WEFT_ASSIGN_OR_RETURN(evaluation.result, HostTensor::Zeros(node.type.dtype, std::move(shape)));
  WEFT_RETURN_IF_ERROR(Def(node.op).evaluate(evaluation));
  return std::move(evaluation.result);
}

absl::StatusOr<std::vector<HostTensor>> Interpret(const Graph& graph, const NamedTensors& inputs) {
  std::vector<HostTensor> values(graph.size());
  ShapeBinder binder;
  for (const auto& [name, declared, node, is_symbol] : graph.inputs()) {
    const auto given = inputs.find(name);
    if (given == inputs.end() || given->second.dtype() != declared.dtype) {
      return Invalid("input ", Quote(name), " needs a tensor of type ", ToString(declared));
    }
    WEFT_RETURN_IF_ERROR(binder.Bind(name, declared.shape, given->second.dims()));
    if (is_symbol) binder.BindValue(name, given->second.GetInt(0));
    values[node] = given->second;
  }
  WEFT_RETURN_IF_ERROR(RunChecks(graph.checks(), binder.bindings()));

  std::vector<NodeId> last_use(graph.size(), 0);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) last_use[operand] = id;
  }
  for (const Output& output : graph.outputs()) last_use[output.node] = graph.size();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kInput) continue;
    std::vector<HostTensor> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    WEFT_ASSIGN_OR_RETURN(values[id],
                          Annotate(EvaluateNode(node, std::move(operands), binder.bindings()),
                                   node.origin.empty() ? Name(node.op) : node.origin));
    for (const NodeId operand : node.operands) {
      if (last_use[operand] == id) values[operand] = {};
    }
  }
  std::vector<HostTensor> outputs;
  for (const Output& output : graph.outputs()) outputs.push_back(values[output.node]);
  return outputs;
}

}  // namespace weft::ir
