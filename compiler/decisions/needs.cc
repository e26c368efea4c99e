#include "weft/compiler/decisions/needs.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "weft/ir/evaluate.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr Needs kDecides = kStep | kLastBit;
constexpr Needs kDecidesAtZero = kDecides | kSmall | kZero;
// A layer with fewer weights than this stays float before a comparison or a rounding: halving it
// would save too little for the risk of a different result.
constexpr int64_t kLargeLayer = 1 << 16;
// A sum of more terms than this is long.
constexpr int64_t kShortSum = 4;
// Adding a smaller constant than this, such as a norm's epsilon, leaves small values small.
constexpr double kLeastBias = 1e-3;
constexpr int kDeepestBranch = 6;

// `needs`, with those of `ended` reduced to kFloat.
Needs End(Needs needs, Needs ended) {
  const bool keeps_float = (needs & ended & (kStep | kSmall)) != 0;
  return (needs & ~ended) | (keeps_float ? kFloat : 0);
}

class NeedFinder {
 public:
  explicit NeedFinder(const ir::Graph& graph) : graph_(graph), users_(Users(graph)) {}

  // What node `id` needs of operand `i`, whatever is needed of the node.
  Needs Own(NodeId id, size_t i) const {
    const Node& node = graph_[id];
    switch (node.op) {
      case Op::kEq:
      case Op::kLt:
      case Op::kLe:
        return OfComparison(id, i);
      case Op::kSort:
      case Op::kSuppress:
      case Op::kRound:
        return kDecides;
      case Op::kFloor:
      case Op::kCeil:
        return kDecidesAtZero;
      case Op::kCast:
        if (IsFloat(node.type.dtype)) return 0;
        if (node.type.dtype == DType::kBool) return kDecidesAtZero;
        // A wider integer may be a position, where being off by one matters at any size. A byte is
        // a pixel or a quantised value.
        return SizeOf(node.type.dtype) == 1 ? kDecides : kDecides | kAbsolute;
      case Op::kSin:
      case Op::kCos:
      case Op::kRem:
      case Op::kBitcast:
        return kDecides | kAbsolute;
      case Op::kLog:
      case Op::kSqrt:
        return kSmall;
      case Op::kDiv:
        return i == 1 ? kSmall : 0;
      case Op::kPow:
        return i == 0 && Uniform(node.operands[1]).value_or(0) < 1 ? kSmall : kFloat;
      case Op::kExp:
      case Op::kSinh:
      case Op::kAsin:
      case Op::kAtanh:
        return kFloat;
      default:
        return 0;
    }
  }

  // Those of the node's `needs` that its operands share.
  Needs PassedOn(const Node& node, Needs needs) const {
    if (needs == 0) return 0;
    switch (node.op) {
      case Op::kMatMul:
      case Op::kConv:
        return ThroughProduct(node, needs);
      case Op::kFourier:
        return End(needs, kLastBit);
      case Op::kReduceSum:
        if (ReducedCount(graph_, node).AsConstant().value_or(kInt64Max) <= kShortSum) return needs;
        return End(needs, kDecides | kSmall | (node.attr("axes").size() > 1 ? kNaN : 0));
      case Op::kGather:  // A large table is a trained layer, as a product's weights are.
        return IsLargeWeights(node.operands[0]) ? needs & ~kFloat : needs;
      case Op::kExp:
        return End(needs, kLastBit | kSmall | kZero);
      case Op::kErf:
      case Op::kTanh:
        return End(needs, kLastBit);
      case Op::kAdd:
      case Op::kSub:
        return (needs & (kSmall | kZero)) != 0 &&
                       std::ranges::any_of(node.operands, [&](NodeId id) { return IsBias(id); })
                   ? End(needs, kSmall | kZero)
                   : needs;
      case Op::kMax:
        return Uniform(node.operands[1]).value_or(0) >= kLeastBias ? End(needs, kSmall | kZero)
                                                                   : needs;
      default:
        return needs;
    }
  }

 private:
  std::optional<double> Uniform(NodeId id) const { return UniformNumber(graph_, id); }

  bool IsBias(NodeId id) const {
    if (graph_[id].op == Op::kBroadcast) id = graph_[id].operands[0];
    const HostTensor& value = graph_[id].value;
    double peak = 0;
    for (int64_t i = 0; i < value.size(); ++i) {
      if (value.GetDouble(i) == 0) return false;
      peak = std::max(peak, std::abs(value.GetDouble(i)));
    }
    return peak >= kLeastBias;
  }

  bool IsLargeWeights(NodeId id) const {
    return ir::GraphAccess::IsStatic(graph_, id) &&
           Product(graph_[id].type.shape).AsConstant().value_or(0) >= kLargeLayer;
  }

  Needs ThroughProduct(const Node& node, Needs needs) const {
    // Learnt queries, as in DETR, are constants too. A matrix for each head tells them from
    // weights.
    const auto is_weights = [&](NodeId id) {
      return ir::GraphAccess::IsStatic(graph_, id) &&
             (node.op == Op::kConv || graph_[id].type.rank() == 2);
    };
    const auto is_large = [&](NodeId id) { return IsLargeWeights(id); };
    return needs & (kAbsolute | kSmall | kZero |
                    (std::ranges::any_of(node.operands, is_large) ? 0 : kStep) |
                    (std::ranges::any_of(node.operands, is_weights) ? kNaN : 0));
  }

  // Every element of node `id`, where those of node `x` are `value`, if that is plain to see.
  std::optional<double> ValueAt(NodeId id, NodeId x, double value, int depth = 0) const {
    if (id == x) return value;
    if (const std::optional<double> uniform = Uniform(id)) return uniform;
    const Node& node = graph_[id];
    if (depth == kDeepestBranch || KindOf(node.op) != ir::OpKind::kElementwise) return std::nullopt;
    std::vector<HostTensor> operands;
    for (const NodeId operand : node.operands) {
      const std::optional<double> known = ValueAt(operand, x, value, depth + 1);
      if (node.op == Op::kMul && known == 0.0) return 0;
      if (known)
        operands.push_back(
            HostTensor::OfDoubles(graph_[operand].type.dtype, {*known}).Reshaped({}));
    }
    if (operands.size() < node.operands.size()) return std::nullopt;
    const auto result =
        ir::EvaluateNode({.op = node.op, .type = {node.type.dtype}}, std::move(operands));
    return result.ok() ? std::optional(result->GetDouble(0)) : std::nullopt;
  }

  // Whether a comparison of `x` with `edge` only chooses between values that meet there, as in a
  // leaky ReLU.
  bool IsContinuous(NodeId comparison, NodeId x, double edge) const {
    return !users_[comparison].empty() && std::ranges::all_of(users_[comparison], [&](NodeId user) {
      const Node& select = graph_[user];
      if (select.op != Op::kSelect) return false;
      const std::optional<double> chosen = ValueAt(select.operands[1], x, edge);
      return chosen && chosen == ValueAt(select.operands[2], x, edge);
    });
  }

  // An arg-max takes a NaN for the extreme, so beside its test for one it compares with that.
  bool IsPartOfArgExtreme(NodeId nan_test, NodeId x) const {
    const auto only_user = [&](NodeId id, Op op) {
      return id >= 0 && users_[id].size() == 1 && graph_[users_[id][0]].op == op ? users_[id][0]
                                                                                 : -1;
    };
    const NodeId either = only_user(only_user(nan_test, Op::kNot), Op::kOr);
    if (either < 0) return false;
    const Node& hit = graph_[graph_[either].operands[0]];
    return hit.op == Op::kEq && hit.operands[0] == x && !Uniform(hit.operands[1]);
  }

  Needs OfComparison(NodeId id, size_t i) const {
    const NodeId x = graph_[id].operands[i];
    const NodeId other = graph_[id].operands[1 - i];
    if (x == other) return IsPartOfArgExtreme(id, x) ? 0 : kNaN;
    const std::optional<double> edge = Uniform(other);
    if (!edge) return kDecides;
    if (std::isinf(*edge)) return kNaN | kFloat;
    if (IsContinuous(id, x, *edge)) return 0;
    return std::abs(*edge) < kLeastBias ? kDecidesAtZero : kDecides;
  }

  const ir::Graph& graph_;
  std::vector<std::vector<NodeId>> users_;
};

}  // namespace

std::vector<Needs> FindNeeds(const ir::Graph& graph, const std::vector<Needs>& outputs) {
  std::vector<Needs> needs(graph.size(), 0);
  for (size_t i = 0; i < outputs.size(); ++i) needs[graph.outputs()[i].node] |= outputs[i];
  const NeedFinder finder(graph);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    const Needs shared = finder.PassedOn(node, needs[id]);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (IsFloat(graph[node.operands[i]].type.dtype))
        needs[node.operands[i]] |= shared | finder.Own(id, i);
    }
  }
  return needs;
}

}  // namespace weft::compiler
