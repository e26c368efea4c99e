#include "weft/compiler/rewrites/sibling_products.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/queries.h"
#include "weft/ir/rounding.h"
#include "weft/support/status.h"
#include "weft/tensor/strided.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr size_t kSiblings = 3;

struct Projection {
  NodeId product;
  NodeId last;  // The sum with the bias, if there is one.
  std::optional<HostTensor> bias;
};

Projection Follow(const ir::Graph& graph, NodeId product, const std::vector<NodeId>& users) {
  if (users.size() != 1 || users[0] < 0 || graph[users[0]].op != Op::kAdd)
    return {product, product};
  const Node& sum = graph[users[0]];
  const Node& other = graph[sum.operands[sum.operands[0] == product ? 1 : 0]];
  if (other.op != Op::kBroadcast || graph[other.operands[0]].op != Op::kConst)
    return {product, product};
  const HostTensor& bias = graph[other.operands[0]].value;
  if (bias.size() != bias.dims().back() || sum.type.shape.back() != bias.size())
    return {product, product};
  return {product, users[0], bias};
}

// Adds the merged product, of `left` in `target`, and returns its last node. It frees the matrices.
absl::StatusOr<NodeId> AddMerged(ir::Graph& graph, const std::vector<Projection>& parts,
                                 ir::Graph& target, NodeId left) {
  const auto matrix = [&](const Projection& part) -> const HostTensor& {
    return graph[graph[part.product].operands[1]].value;
  };
  int64_t columns = 0;
  for (const Projection& part : parts) columns += matrix(part).dims()[1];
  Node node = graph[parts[0].product];
  node.origin.clear();
  for (const auto member : {&Projection::product, &Projection::last}) {
    for (const Projection& part : parts) {
      const std::string& origin = graph[part.*member].origin;
      if (!absl::StrContains(node.origin, origin))
        absl::StrAppend(&node.origin, node.origin.empty() ? "" : ", ", origin);
    }
  }
  Dims row(node.type.rank(), 1);
  row.back() = columns;
  WEFT_ASSIGN_OR_RETURN(HostTensor weights,
                        HostTensor::Zeros(node.type.dtype, {matrix(parts[0]).dims()[0], columns}));
  WEFT_ASSIGN_OR_RETURN(HostTensor biases, HostTensor::Zeros(node.type.dtype, row));
  int64_t first = 0;
  for (const Projection& part : parts) {
    const Dims& dims = matrix(part).dims();
    StridedCopy(dims, matrix(part), {0, {dims[1], 1}}, weights, {first, {columns, 1}});
    if (!RoundingOf(graph[part.product]).half || !RoundingOf(graph[part.last]).half)
      node.marks &= ~ir::Rounding{.half = true}.marks();
    if (part.bias) StridedCopy({dims[1]}, *part.bias, {0, {1}}, biases, {first, {1}});
    first += dims[1];
    ir::GraphAccess::DropValue(graph, graph[part.product].operands[1]);
  }
  if (!node.name.empty()) node.name += "/merged";
  Node constant = ir::ConstantNode(std::move(weights));
  constant.name = graph[node.operands[1]].name;
  constant.marks = graph[node.operands[1]].marks;
  node.operands[0] = left;
  WEFT_ASSIGN_OR_RETURN(node.operands[1], target.Add(std::move(constant)));
  WEFT_ASSIGN_OR_RETURN(const NodeId product, target.Add(node));
  WEFT_ASSIGN_OR_RETURN(const NodeId bias, target.Add(ir::ConstantNode(std::move(biases))));
  WEFT_ASSIGN_OR_RETURN(
      const NodeId spread,
      target.Add({Op::kBroadcast, {bias}, {{"shape", target[product].type.shape}}}));
  node.op = Op::kAdd;
  node.operands = {product, spread};
  return target.Add(std::move(node));
}

}  // namespace

absl::StatusOr<ir::Graph> MergeSiblingProducts(ir::Graph graph) {
  std::vector<std::vector<NodeId>> users = Users(graph);
  for (const ir::Output& output : graph.outputs()) users[output.node].push_back(-1);

  std::vector<std::vector<Projection>> families;
  std::map<NodeId, std::pair<size_t, int64_t>> slices;  // A family, and a first column.
  std::set<NodeId> replaced;
  for (NodeId left = 0; left < graph.size(); ++left) {
    std::array<std::vector<Projection>, 2> by_precision;
    for (const NodeId id : users[left]) {
      if (id < 0 || graph[id].op != Op::kMatMul) continue;
      const NodeId right = graph[id].operands[1];
      if (right == left || graph[right].op != Op::kConst || graph[right].type.rank() != 2 ||
          users[right].size() != 1)
        continue;
      std::vector<Projection>& family = by_precision[RoundingOf(graph[right]).half ? 1 : 0];
      family.push_back(Follow(graph, id, users[id]));
      if (family.size() < kSiblings) continue;
      int64_t first = 0;
      for (const Projection& part : family) {
        replaced.insert({part.product, graph[part.product].operands[1]});
        slices[part.last] = {families.size(), first};
        first += graph[part.last].type.shape.back().constant();
      }
      families.push_back(std::exchange(family, {}));
    }
  }
  if (families.empty()) return graph;

  std::map<size_t, NodeId> merged;
  const auto rule = [&](ir::Graph& target, Node node, NodeId id,
                        const std::vector<NodeId>& mapped) -> absl::StatusOr<NodeId> {
    if (!slices.contains(id)) return replaced.contains(id) ? -1 : target.Add(std::move(node));
    const auto [family, first] = slices[id];
    if (!merged.contains(family)) {
      const NodeId left = mapped[graph[families[family][0].product].operands[0]];
      WEFT_ASSIGN_OR_RETURN(merged[family], AddMerged(graph, families[family], target, left));
    }
    ir::Shape starts(node.type.rank(), 0);
    starts.back() = first;
    node.op = Op::kSlice;
    node.origin.clear();  // The merged product does that node's work.
    node.operands = {merged[family]};
    node.attrs = {
        {"starts", starts}, {"steps", ir::Shape(starts.size(), 1)}, {"shape", node.type.shape}};
    return target.Add(std::move(node));
  };
  WEFT_ASSIGN_OR_RETURN(const ir::Graph rewritten, ir::RewriteKnowingSource(graph, rule));
  return ir::EliminateDeadCode(rewritten);
}

}  // namespace weft::compiler
