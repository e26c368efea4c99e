#include "weft/compiler/rewrites/last_position.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/rewrites/rebuild.h"
#include "weft/ir/composites.h"
#include "weft/ir/op_kind.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::Value;

enum class Wanted : uint8_t { kNothing, kLast, kAll };

// Whether the node makes each index of axis 1 from the same index of some operands, and the whole
// of the others.
bool GoesByPosition(const ir::Graph& graph, const Node& node) {
  if (node.operands.empty() || node.type.rank() < 2) return false;
  const ir::Type& from = graph[node.operands[0]].type;
  switch (node.op) {
    case Op::kBroadcast:
      return from.shape[1] == 1 || from.shape[1] == node.type.shape[1];
    case Op::kReshape:
      return from.rank() > 1 &&
             std::equal(from.shape.begin(), from.shape.begin() + 2, node.type.shape.begin());
    case Op::kMatMul:
      return from.rank() > 2 && graph[node.operands[1]].type.rank() == 2;
    default:
      return KindOf(node.op) == ir::OpKind::kElementwise ||
             (KindOf(node.op) == ir::OpKind::kReduce &&
              std::ranges::count(node.ints("axes"), 1) == 0);
  }
}

bool TakesLast(const ir::Graph& graph, const Node& node, size_t operand) {
  if (node.op == Op::kBroadcast) return graph[node.operands[0]].type.shape[1] != 1;
  return node.op != Op::kMatMul || operand == 0;
}

absl::Status CheckNames(const ir::Graph& graph, const std::vector<std::string>& names, int rank,
                        absl::string_view what) {
  for (const std::string& name : names) {
    const auto output = std::ranges::find(graph.outputs(), name, &ir::Output::name);
    if (output == graph.outputs().end())
      return Invalid(what, " is asked of ", Quote(name), ", which is not an output of the model");
    if (graph[output->node].type.rank() < rank)
      return Invalid(what, " is asked of ", Quote(name), ", which has too few axes");
  }
  return absl::OkStatus();
}

// The nodes that are made for the last position alone.
std::vector<bool> FindCut(const ir::Graph& graph, const std::vector<std::string>& last) {
  std::vector<Wanted> wanted(graph.size(), Wanted::kNothing);
  const auto want = [&](NodeId id, bool only_last) {
    wanted[id] = std::max(wanted[id], only_last ? Wanted::kLast : Wanted::kAll);
  };
  for (const auto& [name, id] : graph.outputs()) want(id, std::ranges::count(last, name) > 0);
  std::vector<bool> cut(graph.size(), false);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (wanted[id] == Wanted::kNothing && KindOf(node.op) != ir::OpKind::kControl) continue;
    cut[id] = wanted[id] == Wanted::kLast && GoesByPosition(graph, node);
    for (size_t i = 0; i < node.operands.size(); ++i)
      want(node.operands[i], cut[id] && TakesLast(graph, node, i));
  }
  return cut;
}

}  // namespace

absl::StatusOr<ir::Graph> NarrowOutputs(const ir::Graph& graph,
                                        const std::vector<std::string>& last,
                                        const std::vector<std::string>& argmax) {
  WEFT_RETURN_IF_ERROR(CheckNames(graph, last, 2, "the last position"));
  WEFT_RETURN_IF_ERROR(CheckNames(graph, argmax, 1, "the greatest element's position"));
  const std::vector<bool> cut = FindCut(graph, last);
  Rebuilder rebuilt(graph);
  const auto last_of = [&](NodeId id) {
    const Value x = rebuilt[id];
    if (cut[id]) return x;
    rebuilt.builder().Require(Ge(x.dim(1), 1), "there is no last position");
    return SliceAxis(x, 1, x.dim(1) - 1, 1);
  };
  std::vector<bool> is_gone = cut;  // Those that nothing wants, and that read a node that is cut.
  for (const ir::Input& input : graph.inputs()) rebuilt.CopyInput(input);
  rebuilt.CopyNodes([&](NodeId id, Node node) {
    const std::vector<NodeId>& operands = graph[id].operands;
    if (!cut[id]) {
      is_gone[id] = std::ranges::any_of(operands, [&](NodeId operand) { return is_gone[operand]; });
      return is_gone[id] ? Value(rebuilt.builder(), -1) : rebuilt.Add(std::move(node));
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      if (TakesLast(graph, graph[id], i)) node.operands[i] = last_of(operands[i]).id();
    }
    if (node.attrs.contains("shape")) node.attrs["shape"][1] = 1;
    return rebuilt.Add(std::move(node));
  });
  for (const auto& [name, id] : graph.outputs()) {
    rebuilt.builder().set_origin("output " + Quote(name));
    Value y = std::ranges::count(last, name) > 0 ? last_of(id) : rebuilt[id];
    if (std::ranges::count(argmax, name) > 0)
      y = ReshapeAxes(ArgExtreme(Op::kReduceMax, y, -1, /*last=*/false), y.rank() - 1, 1, {});
    rebuilt.builder().graph().AddOutput(name, y.id());
  }
  return std::move(rebuilt).Finish();
}

}  // namespace weft::compiler
