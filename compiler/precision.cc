#include "weft/compiler/precision.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::OpKind;

constexpr double kLargestHalf = 65504;
// Below this, most of a tensor's elements would be denormal halves.
constexpr double kSmallestPeak = 1e-3;
// A constant with fewer elements, other than a product's weights, is not worth its rounding.
constexpr int64_t kLargeConstant = 4096;

bool PassesValuesOn(Op op) {
  return KindOf(op) == OpKind::kElementwise || KindOf(op) == OpKind::kView;
}
bool Sums(Op op) { return op == Op::kReduceSum || op == Op::kReduceProd || op == Op::kCumSum; }

double FinitePeak(const HostTensor& tensor) {
  double peak = 0;
  for (int64_t i = 0, n = tensor.size(); i < n; ++i) {
    if (const double value = std::abs(tensor.GetDouble(i)); std::isfinite(value))
      peak = std::max(peak, value);
  }
  return peak;
}

bool Matches(const Node& node, const std::string& pattern) {
  const std::string& name = node.layer.empty() ? node.name : node.layer;
  return !name.empty() &&
         (absl::StrContains(name, pattern) || fnmatch(pattern.c_str(), name.c_str(), 0) == 0);
}

bool MatchesAny(const ir::Graph& graph, const std::string& pattern) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return Matches(node, pattern) || std::ranges::any_of(node.bodies, [&](const auto& body) {
             return MatchesAny(*body, pattern);
           });
  });
}

// What a value is made of, as far back as elementwise ops and views reach.
struct Makeup {
  bool huge = false;         // A constant that a half cannot hold, as masks have.
  bool activations = false;  // Anything other than constants, integers and sums.
};

std::vector<bool> FitsHalf(const ir::Graph& graph) {
  std::vector<Makeup> makeup(graph.size());
  std::vector<bool> fits(graph.size(), false);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!IsFloat(node.type.dtype)) continue;
    if (node.op == Op::kConst) {
      const double peak = FinitePeak(node.value);
      makeup[id].huge = peak > kLargestHalf;
      fits[id] = !makeup[id].huge && peak >= kSmallestPeak;
      continue;
    }
    makeup[id].activations = !PassesValuesOn(node.op) && !Sums(node.op);
    for (const NodeId operand : node.operands) {
      if (!PassesValuesOn(node.op)) break;
      // Clamping to a huge bound makes nothing huge.
      makeup[id].huge |= makeup[operand].huge && (graph[operand].op != Op::kBroadcast ||
                                                  (node.op != Op::kMin && node.op != Op::kMax));
      makeup[id].activations |= makeup[operand].activations;
    }
    fits[id] = makeup[id].activations && !makeup[id].huge && node.op != Op::kWindowSum;
  }
  return fits;
}

// Marks the values that reach a kept node, or come from one, through nothing that could be stored
// apart from them.
void Keep(const ir::Graph& graph, std::vector<bool> kept, std::vector<bool>& halves) {
  std::vector<bool> feeds(graph.size(), false);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!kept[id] && (!feeds[id] || KindOf(graph[id].op) != OpKind::kView)) continue;
    for (const NodeId operand : graph[id].operands) feeds[operand] = true;
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (PassesValuesOn(graph[id].op) &&
        std::ranges::any_of(graph[id].operands, [&](NodeId x) { return kept[x]; }))
      kept[id] = true;
    if (kept[id] || feeds[id]) halves[id] = false;
  }
}

}  // namespace

absl::Status CheckPatterns(const ir::Graph& graph, const std::vector<std::string>& keep) {
  for (const std::string& pattern : keep) {
    if (!MatchesAny(graph, pattern))
      return Invalid("no node matches ", Quote(pattern), ", which is to be kept in float32");
  }
  return absl::OkStatus();
}

std::vector<bool> ChooseHalves(const ir::Graph& graph, const std::vector<std::string>& keep) {
  std::vector<bool> halves = FitsHalf(graph);
  std::vector<bool> feeds_sum(graph.size(), false);
  std::vector<bool> is_weights(graph.size(), false);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    const bool is_constant = node.op == Op::kConst;
    for (const NodeId operand : node.operands) {
      if (Sums(node.op) || (feeds_sum[id] && PassesValuesOn(node.op))) feeds_sum[operand] = true;
      if (KindOf(node.op) == OpKind::kContraction || KindOf(node.op) == OpKind::kGather)
        is_weights[operand] = true;
    }
    const bool stays = is_constant ? !is_weights[id] && node.value.size() < kLargeConstant
                                   : feeds_sum[id] && PassesValuesOn(node.op);
    // Winograd's transforms cancel large terms.
    if (stays || node.type.dtype != DType::kF32 || node.op == Op::kInput ||
        node.op == Op::kWinogradInput || Product(node.type.shape) == 1)
      halves[id] = false;
    if (node.op == Op::kWinogradOutput) halves[node.operands[0]] = false;
  }
  for (const ir::Output& output : graph.outputs()) halves[output.node] = false;

  for (const std::string& pattern : keep) {
    std::vector<bool> kept;
    for (const Node& node : graph.nodes()) kept.push_back(Matches(node, pattern));
    Keep(graph, std::move(kept), halves);
  }
  return halves;
}

}  // namespace weft::compiler
