#include "weft/compiler/rewrites/separate_windows.h"

#include <algorithm>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

// Of storing and loading a tensor between two passes, in taps.
constexpr double kPassCost = 6;
constexpr int64_t kFewChannels = 8;

bool IsCheaperApart(const ir::Node& node) {
  if (node.op != ir::Op::kWindowSum && node.op != ir::Op::kWindowMax) return false;
  // Partial sums would be rounded to halves.
  if (node.op == ir::Op::kWindowSum && node.type.dtype == DType::kF16) return false;
  const Dims window = node.ints("window");
  const Dims strides = node.ints("strides");
  double together = 1;
  double apart = 0;
  for (size_t i = 0; i < window.size(); ++i) {
    together *= static_cast<double>(window[i]);
    apart = apart * static_cast<double>(strides[i]) + static_cast<double>(window[i]) + kPassCost;
  }
  return apart < together;
}

// The pass along `axis`.
ir::Node Along(ir::Node node, size_t axis) {
  for (const char* name : {"window", "strides", "dilations", "low", "high"}) {
    const bool is_padding = name == std::string("low") || name == std::string("high");
    std::vector<Expr>& values = node.attrs[name];
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = i == axis ? values[i] : is_padding ? 0 : 1;
  }
  return node;
}

}  // namespace

absl::StatusOr<ir::Graph> SeparateWindows(ir::Graph graph) {
  if (std::ranges::none_of(graph.nodes(), IsCheaperApart)) return graph;
  const auto rule = [](ir::Graph& target, ir::Node node) -> absl::StatusOr<ir::NodeId> {
    if (!IsCheaperApart(node)) return target.Add(std::move(node));
    const size_t last = node.attr("window").size() - 1;
    // Vectors lie along the channels. If those are few, the last axis takes their place meanwhile.
    const bool swaps =
        target[node.operands[0]].type.shape[1].AsConstant().value_or(kFewChannels) < kFewChannels;
    const auto swap = [&]() -> absl::Status {
      if (!swaps) return absl::OkStatus();
      ir::Shape perm;
      for (size_t i = 0; i <= last + 2; ++i) perm.emplace_back(static_cast<int64_t>(i));
      std::swap(perm[1], perm.back());
      WEFT_ASSIGN_OR_RETURN(node.operands[0], target.Add({.op = ir::Op::kTranspose,
                                                          .operands = node.operands,
                                                          .attrs = {{"perm", perm}},
                                                          .origin = node.origin,
                                                          .layer = node.layer}));
      return absl::OkStatus();
    };
    WEFT_RETURN_IF_ERROR(swap());
    for (size_t axis = 0; axis < last; ++axis) {
      ir::Node pass = Along(node, axis);
      pass.name.clear();
      WEFT_ASSIGN_OR_RETURN(node.operands[0], target.Add(std::move(pass)));
    }
    WEFT_RETURN_IF_ERROR(swap());
    return target.Add(Along(std::move(node), last));
  };
  return ir::Rewrite(graph, rule);
}

}  // namespace weft::compiler
