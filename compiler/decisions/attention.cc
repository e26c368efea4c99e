#include "weft/compiler/decisions/attention.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr int64_t kLargestHead = 4096;
// Past this size, two products are faster, unless their scores would outgrow their operands.
constexpr int64_t kWideHead = 256;
constexpr size_t kMostInnerNodes = 40;
constexpr NodeId kNone = -1;

class Matcher {
 public:
  explicit Matcher(const ir::Graph& graph) : graph_(graph), users_(Users(graph)) {
    for (const ir::Output& output : graph.outputs()) outputs_.insert(output.node);
  }

  std::optional<Attention> From(NodeId scores) const {
    if (!IsProduct(scores) || !IsHead(graph_[graph_[scores].operands[0]])) return std::nullopt;
    std::set<NodeId> inner = {scores};
    std::set<NodeId> results;
    // Users have higher numbers, so the walk meets what it inserts.
    for (auto id = inner.begin(); id != inner.end(); ++id) {
      if (outputs_.contains(*id) || inner.size() > kMostInnerNodes) return std::nullopt;
      for (const NodeId user : users_[*id])
        (graph_[user].op == Op::kMatMul ? results : inner).insert(user);
    }
    if (results.size() != 1) return std::nullopt;
    Attention found = {scores, kNone, *results.begin(), {}, {inner.begin(), inner.end()}};
    const Node& result = graph_[found.result];
    if (!IsProduct(found.result) || !IsHead(result) || inner.contains(result.operands[1]))
      return std::nullopt;
    found.logits = SoftmaxOperand(result.operands[0], found.zeros);
    const bool by_element = std::ranges::all_of(inner, [&](NodeId id) {
      return id == scores || id > found.logits || KeepsMatrices(graph_[id]) ||
             KindOf(graph_[id].op) == ir::OpKind::kElementwise;
    });
    if (!by_element || !inner.contains(found.logits) || !Pays(found)) return std::nullopt;
    found.masked = IsMasked(inner, found);
    return found;
  }

 private:
  bool IsProduct(NodeId id) const {
    const DType dtype = graph_[id].type.dtype;
    return graph_[id].op == Op::kMatMul && (dtype == DType::kF32 || dtype == DType::kF16) &&
           graph_[graph_[id].operands[1]].op != Op::kConst;
  }

  static bool IsHead(const Node& node) {
    const int64_t size = node.type.shape.back().AsConstant().value_or(0);
    return size >= 1 && size <= kLargestHead;
  }

  bool Pays(const Attention& found) const {
    const Node& scores = graph_[found.scores];
    const int64_t head = std::max(graph_[scores.operands[0]].type.shape.back().constant(),
                                  graph_[found.result].type.shape.back().constant());
    return head <= kWideHead ||
           std::none_of(scores.type.shape.end() - 2, scores.type.shape.end(),
                        [&](const Expr& count) { return graph_.facts().Proves(Le(count, head)); });
  }

  bool IsMasked(const std::set<NodeId>& inner, const Attention& found) const {
    bool masked = false;
    for (NodeId id = found.logits; id != found.scores;) {
      const Node& node = graph_[id];
      const auto is_inner = [&](NodeId operand) { return inner.contains(operand); };
      if (std::ranges::count_if(node.operands, is_inner) != 1 || !IsFloat(node.type.dtype))
        return false;
      id = *std::ranges::find_if(node.operands, is_inner);
      const bool uniform = std::ranges::all_of(node.operands, [&](NodeId operand) {
        return operand == id || UniformValue(graph_, operand).has_value();
      });
      const bool scales = node.op == Op::kMul || (node.op == Op::kDiv && id == node.operands[0]);
      if (node.op == Op::kAdd || node.op == Op::kSub || node.op == Op::kSelect) {
        masked |= !uniform;
      } else if (node.op != Op::kReshape && node.op != Op::kCast && !(scales && uniform)) {
        return false;
      }
    }
    return masked;
  }

  // A reshape of the batch axes alone.
  bool KeepsMatrices(const Node& node) const {
    if (node.op != Op::kReshape) return false;
    const ir::Shape& from = graph_[node.operands[0]].type.shape;
    const ir::Shape& to = node.type.shape;
    return from.size() >= 2 && to.size() >= 2 && std::equal(to.end() - 2, to.end(), from.end() - 2);
  }

  // Operand `i` of `id` if that is an `op`. kNone passes through.
  NodeId Operand(NodeId id, Op op, int i = 0) const {
    return id != kNone && graph_[id].op == op ? graph_[id].operands[i] : kNone;
  }

  NodeId ReducedRow(NodeId id, Op op) const {
    const NodeId operand = Operand(id, op);
    return operand != kNone && graph_[id].ints("axes") == Dims{graph_[id].type.rank() - 1} ? operand
                                                                                           : kNone;
  }

  bool IsAll(NodeId id, double value) const {
    const auto uniform = id != kNone ? UniformValue(graph_, id) : std::nullopt;
    return uniform && uniform->GetDouble(0) == value;
  }

  // Of the softmax whose weights `select` replaces with zeros.
  NodeId ClearedSoftmaxOperand(const Node& select, Attention::Zeros& zeros) const {
    const NodeId weights = select.operands[2];
    const NodeId logits = SoftmaxOperand(weights, zeros);
    if (logits == kNone || zeros != Attention::Zeros::kNone || !IsAll(select.operands[1], 0))
      return kNone;
    const NodeId same = Operand(select.operands[0], Op::kNot);
    const NodeId empty = Operand(select.operands[0], Op::kBroadcast);
    if (Operand(same, Op::kEq, 0) == weights && Operand(same, Op::kEq, 1) == weights)
      zeros = Attention::Zeros::kAnyNaN;
    if (ReducedRow(Operand(empty, Op::kEq, 0), Op::kReduceMax) == logits &&
        IsAll(Operand(empty, Op::kEq, 1), -INFINITY))
      zeros = Attention::Zeros::kEmptyRows;
    return zeros != Attention::Zeros::kNone ? logits : kNone;
  }

  NodeId SoftmaxOperand(NodeId id, Attention::Zeros& zeros) const {
    const Node& node = graph_[id];
    if (KeepsMatrices(node) || (node.op == Op::kCast && IsFloat(node.type.dtype)))
      return IsFloat(graph_[node.operands[0]].type.dtype) ? SoftmaxOperand(node.operands[0], zeros)
                                                          : kNone;
    if (node.op == Op::kSelect) return ClearedSoftmaxOperand(node, zeros);
    if (node.op != Op::kMul && node.op != Op::kDiv) return kNone;
    NodeId sum = Operand(node.operands[1], Op::kBroadcast);
    if (node.op == Op::kMul)
      sum = IsAll(Operand(sum, Op::kDiv), 1) ? Operand(sum, Op::kDiv, 1) : kNone;
    const NodeId shifted = Operand(node.operands[0], Op::kExp);
    const NodeId logits = Operand(shifted, Op::kSub);
    const NodeId peak = Operand(Operand(shifted, Op::kSub, 1), Op::kBroadcast);
    const bool matches = ReducedRow(sum, Op::kReduceSum) == node.operands[0] &&
                         ReducedRow(peak, Op::kReduceMax) == logits;
    return matches && node.type.dtype != DType::kF64 ? logits : kNone;
  }

  const ir::Graph& graph_;
  std::vector<std::vector<NodeId>> users_;
  std::set<NodeId> outputs_;
};

}  // namespace

std::vector<Attention> FindAttention(const ir::Graph& graph) {
  const Matcher matcher(graph);
  std::vector<Attention> all;
  std::set<NodeId> results;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (results.contains(id)) continue;
    std::optional<Attention> found = matcher.From(id);
    // Of two products that are added into the logits, the later one is stored.
    if (found && results.insert(found->result).second) all.push_back(*std::move(found));
  }
  return all;
}

}  // namespace weft::compiler
