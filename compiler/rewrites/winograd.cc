#include "weft/compiler/rewrites/winograd.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/rounding.h"
#include "weft/ir/winograd.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {
namespace {

using ir::Op;

// Halves allow only the smallest tile. A processor gains more from a larger one than from them.
bool HalvesWeights(const ir::Graph& graph, const ir::Node& conv, const Profile& profile) {
  return profile.lockstep && RoundingOf(graph[conv.operands[1]]).half;
}

// The tile that costs least, or 0 for the direct algorithm.
int64_t ChooseTile(const ir::Graph& graph, const ir::Node& conv, const Profile& profile) {
  const bool half_weights = HalvesWeights(graph, conv, profile);
  const HostTensor& weights = graph[conv.operands[1]].value;
  if (weights.rank() != 4 || conv.type.dtype != DType::kF32 || weights.dims()[2] != 3 ||
      weights.dims()[3] != 3 || conv.ints("strides") != Dims{1, 1} ||
      conv.ints("dilations") != Dims{1, 1} || conv.ints("groups")[0] != 1) {
    return 0;
  }
  const auto filters = static_cast<double>(weights.dims()[0]);
  const auto channels = static_cast<double>(weights.dims()[1]);
  int64_t best = 0;
  double least = 9 * filters * channels;
  for (const int64_t tile : profile.winograd_tiles) {
    const auto points = static_cast<double>((tile + 2) * (tile + 2));
    double cost =
        points * (filters * channels + profile.winograd_transform_cost * (filters + channels));
    for (const Expr& side : {conv.type.shape[2], conv.type.shape[3]}) {
      // A dynamic side is taken to be short, and to waste half a tile.
      const int64_t length = std::max<int64_t>(side.AsConstant().value_or(16), 1);
      const int64_t covered = side.is_constant() ? RoundUp(length, tile) : length + tile / 2;
      cost *= static_cast<double>(covered) / static_cast<double>(length * tile);
    }
    const double bytes = points * filters * channels * (half_weights ? 2 : 4);
    if (cost >= least || bytes > static_cast<double>(profile.winograd_weight_bytes) ||
        (half_weights && tile > 2))
      continue;
    best = tile;
    least = cost;
  }
  return best;
}

// From [filters, channels, 3, 3] to [points, channels, filters].
absl::StatusOr<HostTensor> TransformWeights(const HostTensor& weights, int64_t tile) {
  const auto& matrix = ir::WinogradFor(tile).weights;
  const int64_t patch = tile + 2;
  const int64_t filters = weights.dims()[0];
  const int64_t channels = weights.dims()[1];
  WEFT_ASSIGN_OR_RETURN(HostTensor result,
                        HostTensor::Zeros(weights.dtype(), {patch * patch, channels, filters}));
  const auto* from = weights.bytes().data();
  auto* to = reinterpret_cast<float*>(result.mutable_data());
  // Filters are innermost throughout, so that these loops are vectorised.
  std::vector<double> taps(9 * filters);
  std::vector<double> half(3 * filters);
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (int64_t f = 0; f < filters; ++f) {
      std::array<float, 9> window;
      std::memcpy(window.data(), from + (f * channels + channel) * sizeof(window), sizeof(window));
      for (int tap = 0; tap < 9; ++tap) taps[tap * filters + f] = window[tap];
    }
    const auto combine = [](const std::vector<double>& row, const double* x, int64_t n, auto* y) {
      const double a = row[0], b = row[1], c = row[2];
      for (int64_t i = 0; i < n; ++i) y[i] = a * x[i] + b * x[n + i] + c * x[2 * n + i];
    };
    for (int64_t i = 0; i < patch; ++i) {
      combine(matrix[i], taps.data(), 3 * filters, half.data());
      for (int64_t j = 0; j < patch; ++j)
        combine(matrix[j], half.data(), filters,
                to + ((i * patch + j) * channels + channel) * filters);
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<ir::Graph> UseWinograd(ir::Graph graph, const Profile& profile) {
  const auto tile_for = [&](const ir::Graph& in, const ir::Node& node) {
    return RoundingOf(node).winograd ? ChooseTile(in, node, profile) : 0;
  };
  if (std::ranges::all_of(graph.nodes(), [&](const auto& n) { return tile_for(graph, n) == 0; }))
    return graph;
  // Convolutions share weights, but not patches, which each makes band by band.
  std::map<std::pair<ir::NodeId, int64_t>, ir::NodeId> transformed;
  const auto rule = [&](ir::Graph& target, ir::Node node) -> absl::StatusOr<ir::NodeId> {
    const int64_t tile = tile_for(target, node);
    if (tile == 0) return target.Add(std::move(node));
    const auto [entry, is_new] = transformed.try_emplace({node.operands[1], tile});
    ir::NodeId& weights = entry->second;
    if (is_new) {
      WEFT_ASSIGN_OR_RETURN(HostTensor value,
                            TransformWeights(target[node.operands[1]].value, tile));
      ir::Node constant = ir::ConstantNode(std::move(value));
      constant.name = target[node.operands[1]].name;
      constant.marks = ir::Rounding{.half = HalvesWeights(target, node, profile)}.marks();
      WEFT_ASSIGN_OR_RETURN(weights, target.Add(std::move(constant)));
    }
    const auto add = [&](Op op, std::vector<ir::NodeId> operands, ir::Attrs attrs,
                         const char* suffix) {
      const std::string name = node.name.empty() ? "" : node.name + suffix;
      return target.Add(
          {op, std::move(operands), std::move(attrs), {}, {}, name, node.origin, node.layer});
    };
    const ir::Shape& shape = node.type.shape;
    WEFT_ASSIGN_OR_RETURN(
        const ir::NodeId patches,
        add(Op::kWinogradInput, {node.operands[0]},
            {{"tile", {tile}}, {"low", node.attr("low")}, {"size", {shape[2], shape[3]}}},
            "/patches"));
    WEFT_ASSIGN_OR_RETURN(const ir::NodeId products,
                          add(Op::kMatMul, {patches, weights}, {}, "/products"));
    WEFT_ASSIGN_OR_RETURN(const ir::NodeId result, add(Op::kWinogradOutput, {products},
                                                       {{"tile", {tile}}, {"shape", shape}}, ""));
    target.SetMarks(result, ir::Rounding{.half = RoundingOf(node).half}.marks());
    return result;
  };
  WEFT_ASSIGN_OR_RETURN(const ir::Graph rewritten, ir::Rewrite(graph, rule));
  return ir::EliminateDeadCode(rewritten);
}

}  // namespace weft::compiler
