#include "weft/tracer/fingerprint.h"

#include <functional>
#include <optional>
#include <string_view>

#include "weft/ir/evaluate.h"
#include "weft/ir/fold.h"
#include "weft/ir/interpreter.h"

namespace weft::tracer {
namespace {

using ir::Op;

size_t Hash(absl::string_view bytes) {
  return std::hash<std::string_view>()({bytes.data(), bytes.size()});
}

size_t Hash(const std::vector<size_t>& numbers) {
  return Hash({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(size_t)});
}

// The one value of all of a node's elements, for a number or a size that has become a tensor.
std::optional<HostTensor> NumberOf(const ir::Graph& graph, ir::NodeId id, const Bindings& values) {
  const ir::Node& node = graph[id];
  if (node.op == Op::kDims && node.attr("values").size() == 1) {
    const auto value = Evaluator(node.attr("values")).Evaluate(values);
    if (value.ok()) return HostTensor::OfInts(node.type.dtype, *value).Reshaped({});
  }
  if (node.op != Op::kCast && node.op != Op::kReshape && node.op != Op::kBroadcast)
    return UniformValue(graph, id);
  std::optional<HostTensor> number = NumberOf(graph, node.operands[0], values);
  if (!number || node.op != Op::kCast) return number;
  const auto cast = ir::EvaluateNode({.op = node.op, .type = {node.type.dtype}}, {*number});
  return cast.ok() ? std::optional(*cast) : std::nullopt;
}

}  // namespace

Fingerprint::Fingerprint(const ir::Graph& graph) : graph_(graph) {
  for (const ir::Node& node : graph.nodes()) constants_.push_back(Hash(node.value.bytes()));
}

size_t Fingerprint::At(const Bindings& values) const {
  std::vector<size_t> hashes;
  for (ir::NodeId id = 0; id < graph_.size(); ++id) {
    const ir::Node& node = graph_[id];
    std::vector<size_t> parts = {static_cast<size_t>(node.type.dtype)};
    std::vector<Expr> sizes = node.type.shape;
    if (const std::optional<HostTensor> number = NumberOf(graph_, id, values)) {
      parts.push_back(Hash(number->bytes()));
    } else {
      parts.insert(parts.end(), {static_cast<size_t>(node.op), constants_[id],
                                 static_cast<size_t>(node.op == Op::kInput ? id : 0)});
      for (const ir::NodeId operand : node.operands) parts.push_back(hashes[operand]);
      for (const auto& [key, list] : node.attrs)
        sizes.insert(sizes.end(), list.begin(), list.end());
    }
    for (const int64_t size : Evaluator(sizes).Evaluate(values).value_or(Dims()))
      parts.push_back(size);
    hashes.push_back(Hash(parts));
  }
  std::vector<size_t> results;
  for (const ir::Output& output : graph_.outputs()) results.push_back(hashes[output.node]);
  return Hash(results);
}

}  // namespace weft::tracer
