#include "weft/compiler/decisions/magnitudes.h"

#include <algorithm>
#include <cmath>

#include "weft/compiler/decisions/quantised.h"
#include "weft/ir/fold.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr double kDynamicSize = 0x1p20;
// Below this, most of a tensor's elements would be denormal halves.
constexpr double kSmallestPeak = 1e-3;
// A quarter of the largest half, since Winograd's transform adds weights up.
constexpr double kLargestPeak = 0x1p14;
// Within this factor of 1, a product's result counts as 1, so that errors of the estimate do not
// add up over the layers.
constexpr double kUsual = 32;

double FinitePeak(const HostTensor& tensor) {
  double peak = 0;
  for (int64_t i = 0, n = tensor.size(); i < n; ++i) {
    if (const double value = std::abs(tensor.GetDouble(i)); std::isfinite(value))
      peak = std::max(peak, value);
  }
  return peak;
}

double Count(const Expr& size) {
  return size.is_constant() ? std::abs(static_cast<double>(size.constant())) : kDynamicSize;
}

class Estimator {
 public:
  Estimator(const ir::Graph& graph, const std::vector<Magnitude>& inputs)
      : graph_(graph), known_(graph.size()) {
    for (size_t i = 0; i < inputs.size(); ++i) known_[graph.inputs()[i].node] = inputs[i];
  }

  std::vector<Magnitude> Run() && {
    const std::vector<bool> quantised = FindQuantisedWeights(graph_);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!IsFloat(graph_[id].type.dtype) || graph_[id].op == Op::kInput || quantised[id]) continue;
      known_[id] = Of(graph_[id]);
      known_[id].scale = std::min(known_[id].scale, 0x1p400);
    }
    return std::move(known_);
  }

 private:
  const Node& Operand(const Node& node, int i) const { return graph_[node.operands[i]]; }
  double Scale(const Node& node, int i) const { return known_[node.operands[i]].scale; }
  std::optional<double> Uniform(const Node& node, int i) const {
    return UniformNumber(graph_, node.operands[i]);
  }

  Magnitude Greatest(const Node& node) const {
    Magnitude greatest = {0};
    for (const NodeId operand : node.operands) {
      if (!IsFloat(graph_[operand].type.dtype)) continue;
      greatest = {std::max(greatest.scale, known_[operand].scale),
                  greatest.unbounded || known_[operand].unbounded};
    }
    return greatest;
  }

  static Magnitude OfConstant(const HostTensor& value) {
    const double peak = FinitePeak(value);
    return {value.IsUniform() || peak < kSmallestPeak || peak > 0x1p10 ? peak : 1};
  }

  // Integers wider than a byte are counts and positions.
  static Magnitude OfInteger(DType dtype) { return {SizeOf(dtype) == 1 ? 1 : kDynamicSize}; }

  Magnitude OfBound(const Node& node) const {
    const std::optional<double> bound = Uniform(node, 1);
    if (!bound || (node.op == Op::kMax ? *bound > 0 : *bound < 0)) return Greatest(node);
    const Node& inner = Operand(node, 0);
    const std::optional<double> low =
        node.op == Op::kMin && inner.op == Op::kMax ? Uniform(inner, 1) : std::nullopt;
    if (low) return {std::min(Scale(node, 0), std::max(*bound, std::abs(*low)))};
    return known_[node.operands[0]];
  }

  Magnitude OfProduct(const Node& node) const {
    const ir::Shape& right = Operand(node, 1).type.shape;
    const Expr depth = node.op == Op::kConv ? Product(absl::MakeConstSpan(right).subspan(1))
                                            : right[right.size() - 2];
    const auto is_trained = [&](int i) {
      return ir::GraphAccess::IsStatic(graph_, node.operands[i]) && depth.is_constant() &&
             !Uniform(node, i);
    };
    const double scale =
        Scale(node, 0) * Scale(node, 1) * (is_trained(0) || is_trained(1) ? 1 : Count(depth));
    return {scale > 1 / kUsual && scale < kUsual ? 1 : scale};
  }

  Magnitude Summed(const Node& node, const Expr& count) const {
    return {Greatest(node).scale * Count(count), true};
  }

  Magnitude Of(const Node& node) const {
    switch (node.op) {
      case Op::kConst:
        return OfConstant(node.value);
      case Op::kCast:
        return IsFloat(Operand(node, 0).type.dtype) ? Greatest(node)
                                                    : OfInteger(Operand(node, 0).type.dtype);
      case Op::kMul:
        return {Scale(node, 0) * Scale(node, 1),
                Greatest(node).unbounded || node.operands[0] == node.operands[1]};
      case Op::kDiv:
        return {Scale(node, 0) / std::max(Scale(node, 1), 0x1p-400)};
      case Op::kMax:
      case Op::kMin:
        return OfBound(node);
      case Op::kSqrt:
        return {std::sqrt(Scale(node, 0))};
      case Op::kPow:
        return {std::pow(Scale(node, 0), Uniform(node, 1).value_or(1)), true};
      case Op::kExp:
      case Op::kSinh:
      case Op::kBitcast:
      case Op::kReduceProd:
      case Op::kCumProd:
        return {1, true};
      case Op::kLog:
      case Op::kCos:
        return {1};
      case Op::kSin:
      case Op::kTanh:
      case Op::kErf:
      case Op::kAsin:
      case Op::kAtan:
      case Op::kAsinh:
      case Op::kAtanh:
        return {std::min(Scale(node, 0), 1.0)};
      case Op::kReduceSum:
        return Summed(node, ReducedCount(graph_, node));
      case Op::kCumSum:
        return Summed(node, node.type.shape[node.ints("axis")[0]]);
      case Op::kFourier:
        return Summed(node, node.attr("length")[0]);
      case Op::kWindowSum:
        return Summed(node, Product(node.attr("window")));
      case Op::kScatter:
        return node.ints("combine")[0] == 0 ? Greatest(node)
                                            : Summed(node, Product(Operand(node, 1).type.shape));
      case Op::kMatMul:
      case Op::kConv:
        return OfProduct(node);
      default:
        return Greatest(node);
    }
  }

  const ir::Graph& graph_;
  std::vector<Magnitude> known_;
};

}  // namespace

std::vector<Magnitude> EstimateMagnitudes(const ir::Graph& graph,
                                          const std::vector<Magnitude>& inputs) {
  return Estimator(graph, inputs).Run();
}

bool FitsHalf(const HostTensor& constant) {
  const double peak = FinitePeak(constant);
  return peak >= kSmallestPeak && peak <= kLargestPeak;
}

}  // namespace weft::compiler
