#include <algorithm>
#include <utility>

#include "weft/ir/evaluate.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"

namespace weft::ir {
namespace {

// Of a product, a window or the like. The device does more than this sooner than the interpreter.
constexpr int64_t kMaxFoldSteps = 1 << 26;

// The constant that `id` is or broadcasts, or null.
const HostTensor* Source(const Graph& graph, NodeId id) {
  if (graph[id].op == Op::kBroadcast) id = graph[id].operands[0];
  return graph[id].op == Op::kConst ? &graph[id].value : nullptr;
}

bool IsAtMost(const Node& node, int64_t elements) {
  const Expr count = Product(node.type.shape);
  return count.is_constant() && count.constant() <= elements;
}

// The interpreter's steps for each element of the result.
Expr StepsPerElement(const Graph& graph, const Node& node) {
  if (node.op == Op::kMatMul) return graph[node.operands[0]].type.shape.back();
  if (node.op == Op::kFourier) return node.attr("length")[0];
  if (node.op == Op::kSuppress) return graph[node.operands[1]].type.shape.back();
  if (node.op == Op::kConv)
    return Product(absl::MakeConstSpan(graph[node.operands[1]].type.shape).subspan(1));
  return node.attrs.contains("window") ? Product(node.attr("window")) : 1;
}

std::optional<HostTensor> TryEvaluate(const Node& node, std::vector<HostTensor> operands) {
  absl::StatusOr<HostTensor> value = EvaluateNode(node, std::move(operands));
  return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
}

}  // namespace

bool IsQuantised(const Type& type) {
  return IsInteger(type.dtype) && SizeOf(type.dtype) == 1 &&
         Product(type.shape).AsConstant().value_or(0) >= 1024;
}

std::optional<HostTensor> ConstantValue(const Graph& graph, NodeId id, int64_t max_elements) {
  const HostTensor* source = Source(graph, id);
  if (source == nullptr || !IsAtMost(graph[id], max_elements)) return std::nullopt;
  return graph[id].op == Op::kConst ? *source : TryEvaluate(graph[id], {*source});
}

std::optional<HostTensor> UniformValue(const Graph& graph, NodeId id) {
  while (KindOf(graph[id].op) == OpKind::kView && graph[id].operands.size() == 1) {
    id = graph[id].operands[0];
  }
  const HostTensor& value = graph[id].value;
  if (graph[id].op != Op::kConst || !value.IsUniform()) return std::nullopt;
  const SharedBytes first = {value.bytes().substr(0, SizeOf(value.dtype())),
                             value.shared_bytes().owner};
  return *HostTensor::FromBytes(value.dtype(), {}, first);
}

std::optional<double> UniformNumber(const Graph& graph, NodeId id) {
  const std::optional<HostTensor> value = UniformValue(graph, id);
  return value ? std::optional(value->GetDouble(0)) : std::nullopt;
}

std::optional<Node> FoldConstant(const Graph& graph, NodeId id, int64_t max_elements) {
  const Node& node = graph[id];
  if (!GraphAccess::IsStatic(graph, id) || node.op == Op::kConst) return std::nullopt;
  // Quantised weights stay packed, and kernels widen them as they load.
  if (node.op == Op::kCast && IsQuantised(graph[node.operands[0]].type) &&
      SizeOf(node.type.dtype) > 1)
    return std::nullopt;
  if (node.op == Op::kDequantise && !IsAtMost(node, kMaxShapeElements)) return std::nullopt;
  int64_t held = 0;
  for (const NodeId operand : node.operands) {
    const HostTensor* source = Source(graph, operand);
    if (source == nullptr) return std::nullopt;
    held += source->size();
  }
  const int64_t limit = std::min(max_elements, std::max(held, kMaxShapeElements));
  if (!IsAtMost(node, limit)) return std::nullopt;
  if (node.op == Op::kBroadcast && !IsAtMost(node, held)) return std::nullopt;
  const Expr steps = StepsPerElement(graph, node);
  if (steps != 1 &&
      (steps * Product(node.type.shape)).AsConstant().value_or(kInt64Max) > kMaxFoldSteps)
    return std::nullopt;
  std::vector<HostTensor> operands;
  for (const NodeId operand : node.operands) {
    std::optional<HostTensor> value = ConstantValue(graph, operand, std::max(held, limit));
    if (!value) return std::nullopt;
    operands.push_back(*std::move(value));
  }
  std::optional<HostTensor> value = TryEvaluate(node, operands);
  if (!value) return std::nullopt;
  Node folded = ConstantNode(*std::move(value));
  folded.name = node.name;
  return folded;
}

}  // namespace weft::ir
