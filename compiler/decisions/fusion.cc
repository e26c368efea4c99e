#include "weft/compiler/decisions/fusion.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "weft/compiler/decisions/argument_limit.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::OpKind;

// Limits on one kernel, so that its source builds quickly and it has few arguments: the nodes that
// follow its anchor, the operands beyond one that its nodes have in all, and its longest chain.
constexpr int kMaxMembers = 32;
constexpr int kMaxBranches = 40;
constexpr int kMaxDepth = 64;
// The reshapes in a chain that split or join axes. Each can multiply the size of an index.
constexpr int kMaxRegroupings = 4;
// The most operations that are repeated in each consumer to save storing a mask.
constexpr int kMaxRecomputed = 24;

bool Regroups(const ir::Graph& graph, const Node& node) {
  if (node.op != Op::kReshape) return false;
  ir::Shape from = graph[node.operands[0]].type.shape;
  ir::Shape to = node.type.shape;
  std::erase(from, 1);
  std::erase(to, 1);
  return from != to;
}

// How a node that is not stored would be read.
struct Use {
  NodeId root;    // Of the kernel.
  int64_t frame;  // Two reads in one kernel with the same frame are at the same index.
  int depth = 0;
  int regroupings = 0;
  bool repeated = false;  // An element would be computed more than once.
};

class Fuser {
 public:
  Fuser(const ir::Graph& graph, const std::vector<bool>& quantised,
        const std::vector<NodeId>& splits)
      : graph_(graph),
        quantised_(quantised),
        stored_(graph.size()),
        users_(Users(graph)),
        group_of_(graph.size(), -1),
        uses_(graph.size()),
        branches_(graph.size(), 0) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      stored_[id] = graph[id].op == Op::kInput ||
                    (graph[id].op == Op::kConst && !graph[id].value.IsUniform());
    }
    for (const NodeId id : splits) stored_[id] = true;
    for (const ir::Output& output : graph.outputs()) stored_[output.node] = true;
  }

  Fusion Run() && {
    std::map<NodeId, Attention> attentions;
    const std::vector<bool> given = stored_;
    for (Attention& attention : FindAttention(graph_)) {
      if (std::ranges::any_of(attention.inner, [&](NodeId id) { return given[id]; })) continue;
      Reserve(attention);
      attentions.emplace(attention.result, std::move(attention));
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!IsAnchor(graph_[id].op) || group_of_[id] >= 0) continue;
      Group group = Grow(id);
      if (attentions.contains(id)) group.attention = attentions[id];
      AddGroup(std::move(group));
    }
    for (const Group& group : groups_) {
      if (!group.attention) StoreReusedOperands(graph_[group.anchor()]);
    }
    const std::vector<int> costs = RecomputeCosts();
    for (NodeId id = graph_.size() - 1; id >= 0; --id)
      Place(id, costs[id] <= kMaxRecomputed || quantised_[id]);
    std::ranges::sort(groups_, {}, &Group::root);
    return {std::move(stored_), std::move(groups_)};
  }

 private:
  bool ContinuesRows(const Node& anchor, const Node& node) const {
    if (KindOf(anchor.op) != OpKind::kReduce) return false;
    const ir::Shape& full = graph_[anchor.operands[0]].type.shape;
    const ir::Shape& read = graph_[node.operands[0]].type.shape;
    if (node.op == Op::kBroadcast) return read == anchor.type.shape && node.type.shape == full;
    return KindOf(node.op) == OpKind::kReduce && read == full && node.attrs == anchor.attrs;
  }

  // Claims attention's inner nodes, so that no other group takes them. Its kernel loads each key
  // and value once for many queries, so it can apply views and scales itself; only what lies behind
  // those is stored.
  void Reserve(const Attention& attention) {
    for (const NodeId id : attention.inner) group_of_[id] = graph_.size();
    for (const NodeId product : {attention.scores, attention.result}) {
      NodeId id = graph_[product].operands[1];
      const auto is_scaled = [&](const Node& node) {
        return (node.op == Op::kMul || node.op == Op::kDiv) &&
               UniformValue(graph_, node.operands[1]);
      };
      while (!stored_[id] && (IsSimpleView(graph_[id].op) || is_scaled(graph_[id])))
        id = graph_[id].operands[0];
      if (graph_[id].op != Op::kConst) stored_[id] = true;
    }
  }

  // Adds the anchor's users, and theirs, in graph order. A kernel stores one tensor, so the group
  // is then cut back to the last point at which only its last node was read from outside.
  Group Grow(NodeId anchor) const {
    Group group = {{anchor}};
    if (graph_[anchor].op == Op::kScatter || KindOf(graph_[anchor].op) == OpKind::kSort)
      return group;
    size_t closed = 1;
    bool viewed = false;
    int regroupings = 0;
    std::set<NodeId> waiting;
    while (!stored_[group.root()] && group.members.size() < kMaxMembers) {
      waiting.insert(users_[group.root()].begin(), users_[group.root()].end());
      const NodeId id = waiting.extract(waiting.begin()).value();
      const Node& node = graph_[id];
      const bool fits = IsInvertibleView(node.op)
                            ? waiting.empty()
                            : KindOf(node.op) == OpKind::kElementwise ||
                                  (!viewed && ContinuesRows(graph_[anchor], node));
      regroupings += Regroups(graph_, node) ? 1 : 0;
      if (!fits || group_of_[id] >= 0 || regroupings > kMaxRegroupings) break;
      viewed |= IsInvertibleView(node.op);
      group.members.push_back(id);
      if (waiting.empty() && node.op != Op::kBroadcast) closed = group.members.size();
    }
    group.members.resize(closed);
    return group;
  }

  void AddGroup(Group group) {
    int frame = -1;
    for (const NodeId id : group.members) {
      group_of_[id] = static_cast<int>(groups_.size());
      if (IsInvertibleView(graph_[id].op)) frame -= 2;
      // Between a row kernel's loops, values have the shape of the reduction's result.
      const bool between_loops = KindOf(graph_[id].op) == OpKind::kElementwise &&
                                 graph_[id].type.shape == graph_[group.anchor()].type.shape;
      uses_[id] = {group.root(), between_loops ? frame - 1 : frame};
      branches_[group.root()] += Branches(graph_[id]);
    }
    for (const NodeId id : group.attention ? group.attention->inner : std::vector<NodeId>()) {
      // Each query is read once, and a mask once for each score.
      uses_[id] = {group.root(), id == group.attention->scores ? id : group.attention->logits};
      branches_[group.root()] += Branches(graph_[id]);
    }
    stored_[group.root()] = true;
    groups_.push_back(std::move(group));
  }

  // Products, windows and sorts read each element many times, so they read it from memory.
  void StoreReusedOperands(const Node& anchor) {
    const OpKind kind = KindOf(anchor.op);
    if (kind != OpKind::kContraction && kind != OpKind::kWindow && kind != OpKind::kSort) return;
    for (NodeId id : anchor.operands) {
      if (quantised_[id]) continue;
      while (!stored_[id] && IsSimpleView(graph_[id].op)) id = graph_[id].operands[0];
      if (graph_[id].op != Op::kConst) stored_[id] = true;
    }
  }

  // For each node, the operations that computing it again would take. Only masks and the like are
  // cheap: whatever reads stored floats, or has a slow function, is over the limit.
  std::vector<int> RecomputeCosts() const {
    constexpr int kNever = kMaxRecomputed + 1;
    std::vector<int> costs(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (stored_[id]) {
        costs[id] = IsFloat(node.type.dtype) ? kNever : 0;
        continue;
      }
      costs[id] = IsSlow(node.op)
                      ? kNever
                      : static_cast<int>(!node.operands.empty() && !IsSimpleView(node.op));
      std::set<NodeId> seen;
      for (const NodeId operand : node.operands) {
        if (seen.insert(operand).second || KindOf(node.op) == OpKind::kView)
          costs[id] = std::min(kNever, costs[id] + costs[operand]);
      }
    }
    return costs;
  }

  // The tensors that a node can add to its kernel's arguments.
  static int Branches(const Node& node) {
    return std::max(0, static_cast<int>(node.operands.size()) - 1);
  }

  // Decides whether a node is stored, or computed in the kernels that read it. Its users have been
  // placed.
  void Place(NodeId id, bool cheap) {
    const Node& node = graph_[id];
    if (node.op == Op::kInput || node.op == Op::kConst) return;
    Use use = uses_[id].value_or(Use{id, id});
    if (group_of_[id] < 0) {
      const bool fits = use.depth < kMaxDepth &&
                        (use.regroupings < kMaxRegroupings || !Regroups(graph_, node)) &&
                        branches_[use.root] + Branches(node) <= kMaxBranches;
      if (stored_[id] || !fits || (use.repeated && !cheap && !IsSimpleView(node.op))) {
        stored_[id] = true;
        groups_.push_back({{id}});
        use = {id, id};
      }
      branches_[use.root] += Branches(node);
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      Use read = use;
      ++read.depth;
      read.regroupings += group_of_[id] < 0 && Regroups(graph_, node) ? 1 : 0;
      // Each operand of a view is read at indices of its own.
      if (KindOf(node.op) == OpKind::kView || node.op == Op::kDequantise)
        read.frame = id + static_cast<int64_t>(i) * graph_.size();
      read.repeated |= node.op == Op::kBroadcast || (node.op == Op::kGather && i == 0) ||
                       (node.op == Op::kPad && i == 1) || node.op == Op::kDequantise;
      if (group_of_[node.operands[i]] < 0) Merge(read, uses_[node.operands[i]]);
    }
  }

  static void Merge(Use use, std::optional<Use>& into) {
    if (into) {
      use.repeated |= into->repeated || into->root != use.root || into->frame != use.frame;
      use.depth = std::max(use.depth, into->depth);
      use.regroupings = std::max(use.regroupings, into->regroupings);
    }
    into = use;
  }

  const ir::Graph& graph_;
  const std::vector<bool>& quantised_;
  std::vector<bool> stored_;
  std::vector<std::vector<NodeId>> users_;
  std::vector<Group> groups_;
  std::vector<int> group_of_;  // Set only for the members of groups with an anchor op.
  std::vector<std::optional<Use>> uses_;
  std::vector<int> branches_;  // By root.
};

}  // namespace

bool IsSlow(Op op) {
  return op == Op::kExp || op == Op::kLog || op == Op::kSin || op == Op::kCos || op == Op::kTanh ||
         op == Op::kAsin || op == Op::kAtan || op == Op::kSinh || op == Op::kAsinh ||
         op == Op::kAtanh || op == Op::kErf || op == Op::kPow || op == Op::kSqrt;
}

bool IsAnchor(Op op) {
  const OpKind kind = KindOf(op);
  return kind == OpKind::kReduce || kind == OpKind::kScan || kind == OpKind::kWindow ||
         kind == OpKind::kContraction || kind == OpKind::kScatter || kind == OpKind::kSort ||
         kind == OpKind::kFourier;
}

Fusion Fuse(const ir::Graph& graph, const std::vector<bool>& quantised) {
  for (std::vector<NodeId> splits;;) {
    Fusion fusion = Fuser(graph, quantised, splits).Run();
    const std::vector<NodeId> more = SplitsOfWideKernels(graph, fusion);
    if (more.empty()) return fusion;
    splits.insert(splits.end(), more.begin(), more.end());
  }
}

}  // namespace weft::compiler
