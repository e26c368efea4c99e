#include "weft/ir/interpreter.h"

#include <algorithm>
#include <map>
#include <random>
#include <utility>

#include "weft/ir/evaluate.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/shape_binder.h"

namespace weft::ir {
namespace {

using Tensors = std::vector<HostTensor>;

absl::StatusOr<HostTensor> Stack(const Tensors& parts, DType dtype) {
  Dims dims = parts[0].dims();
  dims.insert(dims.begin(), std::ssize(parts));
  WEFT_ASSIGN_OR_RETURN(HostTensor stacked, HostTensor::Zeros(dtype, dims));
  char* next = stacked.mutable_data();
  for (const HostTensor& part : parts) {
    if (part.dims() != parts[0].dims())
      return Invalid("a stacked result changes its shape between trips");
    next = std::ranges::copy(part.bytes(), next).out;
  }
  return stacked;
}

class Interpreter {
 public:
  Interpreter(Bindings symbols, const Observer& observe)
      : symbols_(std::move(symbols)), observe_(observe) {}

  absl::StatusOr<Tensors> Run(const Graph& graph, absl::Span<const HostTensor> inputs) {
    Tensors values(graph.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Input& input = graph.inputs()[i];
      values[input.node] = inputs[i];
      BindDims(input.declared.shape, inputs[i].dims());
    }
    std::vector<NodeId> last_use(graph.size(), 0);
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId operand : graph[id].operands) last_use[operand] = id;
    }
    for (const Output& output : graph.outputs()) last_use[output.node] = graph.size();

    std::map<NodeId, Tensors> results;  // Of the nodes with bodies.
    WEFT_RETURN_IF_ERROR(RunChecks(GraphAccess::ChecksAfter(graph, GraphAccess::kStart), symbols_));
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      if (node.op == Op::kInput) continue;
      Tensors operands;
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      const absl::string_view where = node.origin.empty() ? Name(node.op) : node.origin;
      if (node.op == Op::kResult) {
        WEFT_ASSIGN_OR_RETURN(values[id],
                              TakeResult(node, graph[node.operands[0]], results[node.operands[0]]));
      } else if (KindOf(node.op) == OpKind::kControl) {
        WEFT_ASSIGN_OR_RETURN(results[id], Annotate(RunControl(node, std::move(operands)), where));
      } else {
        WEFT_ASSIGN_OR_RETURN(values[id],
                              Annotate(EvaluateNode(node, std::move(operands), symbols_), where));
      }
      if (observe_ && GraphAccess::Depth(graph) == 0) observe_(id, values[id]);
      if (KindOf(node.op) == OpKind::kControl)
        WEFT_RETURN_IF_ERROR(RunChecks(GraphAccess::ChecksAfter(graph, id), symbols_));
      for (const NodeId operand : node.operands) {
        if (last_use[operand] == id) values[operand] = {};
      }
    }
    Tensors outputs;
    for (const Output& output : graph.outputs()) outputs.push_back(values[output.node]);
    return outputs;
  }

 private:
  void BindDims(const Shape& declared, const Dims& dims) {
    for (size_t i = 0; i < dims.size(); ++i) {
      if (declared[i].IsSymbol()) symbols_[declared[i].name()] = dims[i];
    }
  }

  absl::StatusOr<HostTensor> TakeResult(const Node& node, const Node& source,
                                        const Tensors& results) {
    const int64_t index = node.ints("index")[0];
    if (source.op == Op::kIf || index < source.ints("carried")[0] ||
        symbols_[source.binds[0]] > 0) {
      BindDims(node.type.shape, results[index].dims());
      return results[index];
    }
    // A stack of no trips.
    for (const std::string& symbol : node.binds) symbols_[symbol] = 0;
    WEFT_ASSIGN_OR_RETURN(const Dims dims, Evaluator(node.type.shape).Evaluate(symbols_));
    return HostTensor::Zeros(node.type.dtype, dims);
  }

  absl::StatusOr<Tensors> RunControl(const Node& node, Tensors operands) {
    if (node.op == Op::kWhile) return RunLoop(node, std::move(operands));
    if (node.op == Op::kIf) {
      WEFT_ASSIGN_OR_RETURN(const int64_t condition, Evaluate(node.attr("condition")[0], symbols_));
      const absl::Span<const HostTensor> all = operands;
      const size_t split = node.bodies[0]->inputs().size();
      return condition != 0 ? Run(*node.bodies[0], all.first(split))
                            : Run(*node.bodies[1], all.subspan(split));
    }
    for (size_t i = 0; i < node.binds.size(); ++i) {
      if (node.op == Op::kLet) {
        WEFT_ASSIGN_OR_RETURN(symbols_[node.binds[i]], Evaluate(node.attr("values")[i], symbols_));
      } else if (node.attrs.contains("unseeded")) {
        std::random_device system;
        symbols_[node.binds[i]] = int64_t{system()} << 30 ^ system();
      } else {
        symbols_[node.binds[i]] =
            node.op == Op::kDraw ? draws_++ : operands[0].GetInt(static_cast<int64_t>(i));
      }
    }
    return Tensors();
  }

  absl::StatusOr<Tensors> RunLoop(const Node& node, Tensors operands) {
    const Graph& body = *node.bodies[0];
    const int64_t carried = node.ints("carried")[0];
    WEFT_ASSIGN_OR_RETURN(const int64_t limit, Evaluate(node.attr("limit")[0], symbols_));
    std::vector<Tensors> stacks(body.outputs().size() - 1 - carried);
    int64_t& trip = symbols_[node.binds[0]] = 0;
    for (bool again = true; again && trip < limit; ++trip) {
      WEFT_ASSIGN_OR_RETURN(const Tensors next, Run(body, operands));
      again = next[0].GetInt(0) != 0;
      std::copy_n(next.begin() + 1, carried, operands.begin());
      for (size_t i = 0; i < stacks.size(); ++i) stacks[i].push_back(next[1 + carried + i]);
    }
    operands.resize(carried);
    for (const Tensors& stack : stacks) {
      if (stack.empty()) break;
      WEFT_ASSIGN_OR_RETURN(operands.emplace_back(), Stack(stack, stack[0].dtype()));
    }
    return operands;
  }

  Bindings symbols_;
  const Observer& observe_;
  int64_t draws_ = 0;
};

}  // namespace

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

absl::StatusOr<std::vector<HostTensor>> Interpret(const Graph& graph, const NamedTensors& inputs,
                                                  const Observer& observe) {
  Tensors ordered;
  ShapeBinder binder;
  for (const auto& [name, declared, node, is_symbol] : graph.inputs()) {
    const auto given = inputs.find(name);
    if (given == inputs.end() || given->second.dtype() != declared.dtype) {
      return Invalid("input ", Quote(name), " needs a tensor of type ", ToString(declared));
    }
    WEFT_RETURN_IF_ERROR(binder.Bind(name, declared.shape, given->second.dims()));
    if (is_symbol) binder.BindValue(name, given->second.GetInt(0));
    ordered.push_back(given->second);
  }
  return Interpreter(binder.bindings(), observe).Run(graph, ordered);
}

}  // namespace weft::ir
