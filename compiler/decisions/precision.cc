#include "weft/compiler/decisions/precision.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/match.h"
#include "weft/compiler/decisions/magnitudes.h"
#include "weft/compiler/decisions/needs.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/rounding.h"
#include "weft/support/glob.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::OpKind;

// A constant with fewer elements, other than a product's weights, is not worth its rounding.
constexpr int64_t kLargeConstant = 4096;

bool PassesValuesOn(Op op) {
  return KindOf(op) == OpKind::kElementwise || KindOf(op) == OpKind::kView;
}

bool Matches(const Node& node, const std::string& pattern) {
  const std::string& name = node.layer.empty() ? node.name : node.layer;
  return !name.empty() && (absl::StrContains(name, pattern) || MatchesGlob(pattern, name));
}

bool MatchesAny(const ir::Graph& graph, const std::string& pattern) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return Matches(node, pattern) || std::ranges::any_of(node.bodies, [&](const auto& body) {
             return MatchesAny(*body, pattern);
           });
  });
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

// Numbers the tensors that cross between regions. Slots that a move joins, as those of a branch's
// results or a loop's carried values, have one number.
struct Crossings {
  Crossings(const std::vector<ir::Graph>& regions, const Control& control)
      : count(control.slots), inputs(regions.size()), outputs(regions.size()) {
    std::vector<int> joined(count);
    std::iota(joined.begin(), joined.end(), 0);
    const auto number = [&](int slot) {
      while (joined[slot] != slot) slot = joined[slot] = joined[joined[slot]];
      return slot;
    };
    for (const Instruction& move : control.instructions) {
      for (size_t i = 0; i < move.outputs.size() && move.kind != Instruction::Kind::kRun; ++i)
        joined[number(move.inputs[i])] = number(move.outputs[i]);
    }
    for (const Instruction& run : control.instructions) {
      if (run.kind != Instruction::Kind::kRun) continue;
      std::ranges::transform(run.inputs, std::back_inserter(inputs[run.target]), number);
      std::ranges::transform(run.outputs, std::back_inserter(outputs[run.target]), number);
    }
  }

  template <typename T>
  static std::vector<T> Pick(const std::vector<T>& all, const std::vector<int>& numbers) {
    std::vector<T> some;
    for (const int number : numbers) some.push_back(all[number]);
    return some;
  }

  int count;
  // For each region. Without control they are empty.
  std::vector<std::vector<int>> inputs;
  std::vector<std::vector<int>> outputs;
};

std::vector<std::vector<Needs>> NeedsOf(const std::vector<ir::Graph>& regions,
                                        const Crossings& crossings) {
  std::vector<std::vector<Needs>> needs(regions.size());
  std::vector<Needs> crossing(crossings.count, 0);
  // A loop takes needs round to regions that have been visited.
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t r = regions.size(); r-- > 0;) {
      needs[r] = FindNeeds(regions[r], Crossings::Pick(crossing, crossings.outputs[r]));
      for (size_t i = 0; i < crossings.inputs[r].size(); ++i) {
        Needs& known = crossing[crossings.inputs[r][i]];
        const Needs before = known;
        known |= needs[r][regions[r].inputs()[i].node];
        changed |= known != before;
      }
    }
  }
  return needs;
}

std::vector<std::vector<Magnitude>> MagnitudesOf(const std::vector<ir::Graph>& regions,
                                                 const Crossings& crossings) {
  std::vector<std::vector<Magnitude>> magnitudes(regions.size());
  std::vector<Magnitude> crossing(crossings.count);
  // The second pass sees what the first has carried round the loops.
  for (int pass = 0; pass < (crossings.count > 0 ? 2 : 1); ++pass) {
    for (size_t r = 0; r < regions.size(); ++r) {
      magnitudes[r] =
          EstimateMagnitudes(regions[r], Crossings::Pick(crossing, crossings.inputs[r]));
      for (size_t i = 0; i < crossings.outputs[r].size(); ++i) {
        Magnitude& known = crossing[crossings.outputs[r][i]];
        const double scale = magnitudes[r][regions[r].outputs()[i].node].scale;
        if (scale > 0 && std::abs(std::log(scale)) > std::abs(std::log(known.scale)))
          known.scale = scale;
        known.unbounded = true;  // It may be a sum over a loop's trips.
      }
    }
  }
  return magnitudes;
}

std::vector<bool> ChooseHalves(const ir::Graph& graph, const std::vector<Needs>& needs,
                               const std::vector<Magnitude>& magnitudes,
                               const std::vector<std::string>& keep) {
  std::vector<bool> is_weights(graph.size(), false);
  for (const Node& node : graph.nodes()) {
    if (KindOf(node.op) != OpKind::kContraction && KindOf(node.op) != OpKind::kGather) continue;
    for (const NodeId operand : node.operands) is_weights[operand] = true;
  }
  std::vector<bool> halves(graph.size(), false);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if ((needs[id] & (kStep | kAbsolute | kSmall | kFloat)) != 0 || node.op == Op::kInput ||
        node.type.dtype != DType::kF32 || Product(node.type.shape) == 1)
      continue;
    halves[id] =
        node.op == Op::kConst
            ? (is_weights[id] || node.value.size() >= kLargeConstant) && FitsHalf(node.value)
            : !ir::GraphAccess::IsStatic(graph, id) && magnitudes[id].FitsHalf();
  }
  for (const std::string& pattern : keep) {
    std::vector<bool> kept;
    for (const Node& node : graph.nodes()) kept.push_back(Matches(node, pattern));
    Keep(graph, std::move(kept), halves);
  }
  return halves;
}

// Such a filter gives inputs of one sign a result of one sign, which Winograd's algorithm does not
// keep.
bool HasFilterOfOneSign(const HostTensor& weights) {
  if (weights.size() == 0) return false;
  const int64_t each = weights.size() / weights.dims()[0];
  for (int64_t first = 0; first < weights.size(); first += each) {
    bool positive = false;
    bool negative = false;
    for (int64_t i = first; i < first + each && !(positive && negative); ++i) {
      positive |= weights.GetDouble(i) > 0;
      negative |= weights.GetDouble(i) < 0;
    }
    if (positive != negative) return true;
  }
  return false;
}

}  // namespace

void AnalyseRounding(std::vector<ir::Graph>& regions, const Control& control, bool fp16,
                     const std::vector<std::string>& keep) {
  const Crossings crossings(regions, control);
  const auto needs = NeedsOf(regions, crossings);
  const auto magnitudes =
      fp16 ? MagnitudesOf(regions, crossings) : std::vector<std::vector<Magnitude>>();
  for (size_t r = 0; r < regions.size(); ++r) {
    ir::Graph& graph = regions[r];
    const std::vector<bool> halves = fp16 ? ChooseHalves(graph, needs[r], magnitudes[r], keep)
                                          : std::vector<bool>(graph.size(), false);
    for (NodeId id = 0; id < graph.size(); ++id) {
      const bool winograd = graph[id].op == Op::kConv &&
                            (needs[r][id] & (kStep | kSmall | kZero | kNaN)) == 0 &&
                            !HasFilterOfOneSign(graph[graph[id].operands[1]].value);
      graph.SetMarks(id,
                     ir::Rounding{halves[id], winograd, (needs[r][id] & kLastBit) != 0}.marks());
    }
  }
}

std::vector<bool> StoredAsHalves(const ir::Graph& graph) {
  std::vector<bool> halves;
  for (const Node& node : graph.nodes()) halves.push_back(RoundingOf(node).half);
  for (const ir::Output& output : graph.outputs()) halves[output.node] = false;
  return halves;
}

absl::Status CheckPatterns(const ir::Graph& graph, const std::vector<std::string>& keep) {
  for (const std::string& pattern : keep) {
    if (!MatchesAny(graph, pattern))
      return Invalid("no node matches ", Quote(pattern), ", which is to be kept in float32");
  }
  return absl::OkStatus();
}

}  // namespace weft::compiler
