#include "weft/tracer/fingerprint.h"

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "weft/ir/evaluate.h"
#include "weft/ir/fold.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/symbolic/text.h"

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

// Sizes that mention a symbol which a control op binds have no values, and count by their text.
void AddSizes(const std::vector<Expr>& sizes, const Bindings& values, std::vector<size_t>& parts) {
  if (const absl::StatusOr<Dims> known = Evaluator(sizes).Evaluate(values); known.ok()) {
    parts.insert(parts.end(), known->begin(), known->end());
    return;
  }
  const std::map<std::string, Expr> numbers(values.begin(), values.end());
  for (const Expr& size : sizes) parts.push_back(Hash(ToString(size.Substitute(numbers))));
}

}  // namespace

Fingerprint::Fingerprint(const ir::Graph& graph) : graph_(graph) {
  for (const ir::Node& node : graph.nodes()) {
    constants_.push_back(Hash(node.value.bytes()));
    bodies_.emplace_back();
    for (const auto& body : node.bodies) bodies_.back().emplace_back(*body);
  }
}

size_t Fingerprint::At(const Bindings& values) const {
  std::vector<size_t> hashes;
  std::vector<size_t> results;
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
    for (const Fingerprint& body : bodies_[id]) parts.push_back(body.At(values));
    AddSizes(sizes, values, parts);
    hashes.push_back(Hash(parts));
    // A control op acts through its symbols too, and not only through operands.
    if (KindOf(node.op) == ir::OpKind::kControl) results.push_back(hashes.back());
  }
  for (const ir::Output& output : graph_.outputs()) results.push_back(hashes[output.node]);
  return Hash(results);
}

}  // namespace weft::tracer
