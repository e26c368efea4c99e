#include "weft/compiler/decisions/argument_limit.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "weft/ir/queries.h"
#include "weft/symbolic/atom.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::Op;

// For the count of work-items, the status, and the sizes of a schedule's own loops.
constexpr int kReserved = 20;

// The nodes that a kernel for `root` would compute.
std::vector<NodeId> Computed(const ir::Graph& graph, const Fusion& fusion, NodeId root) {
  return Ancestors(graph, root, [&](NodeId id) { return id != root && fusion.stored[id]; });
}

// At least those that the kernel takes for its tensors and sizes.
int CountArguments(const ir::Graph& graph, const Fusion& fusion, NodeId root) {
  std::set<NodeId> tensors = {root};
  std::set<Expr> sizes;
  int others = 0;
  // As Code::Size passes them: a product by its factors, and anything else whole.
  const auto add = [&](const std::vector<Expr>& list) {
    for (const Expr& size : list) {
      if (size.constant() == 0 && TermsOf(size).size() == 1) {
        for (const AtomPtr& factor : TermsOf(size)[0].factors) sizes.insert(ExprOf(factor));
      } else if (!size.is_constant()) {
        sizes.insert(size);
      }
    }
  };
  for (const NodeId id : Computed(graph, fusion, root)) {
    const ir::Node& node = graph[id];
    add(node.type.shape);
    for (const auto& [key, list] : node.attrs) add(list);
    if (node.op == Op::kDims) others += static_cast<int>(node.attr("values").size());
    for (const NodeId operand : node.operands) {
      const ir::Shape& shape = graph[operand].type.shape;
      add(shape);
      if (fusion.stored[operand]) tensors.insert(operand);
      // A dim that may or may not be 1 has a stride of its own.
      for (size_t i = 0; i < shape.size() && node.op == Op::kBroadcast; ++i)
        others += !shape[i].is_constant() && shape[i] != node.type.shape[i] ? 1 : 0;
    }
  }
  return static_cast<int>(2 * tensors.size() + sizes.size()) + others;
}

}  // namespace

std::vector<NodeId> SplitsOfWideKernels(const ir::Graph& graph, const Fusion& fusion) {
  std::vector<NodeId> splits;
  for (const Group& group : fusion.groups) {
    const int count = CountArguments(graph, fusion, group.root());
    if (count + kReserved <= kMaxArguments) continue;
    std::vector<NodeId> inner = Computed(graph, fusion, group.root());
    std::erase_if(inner,
                  [&](NodeId id) { return id == group.root() || graph[id].op == Op::kConst; });
    if (inner.empty()) continue;
    splits.push_back(std::ranges::min(inner, {}, [&](NodeId id) {
      return std::abs(2 * CountArguments(graph, fusion, id) - count);
    }));
  }
  return splits;
}

}  // namespace weft::compiler
