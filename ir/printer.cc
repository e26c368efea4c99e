#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/text.h"
#include "weft/support/scanner.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

std::string ValuesText(const HostTensor& tensor, int64_t max_elements) {
  const int64_t count = tensor.IsUniform() ? 1 : tensor.size();
  if (count > max_elements) return "[...]";
  std::vector<std::string> values;
  values.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    values.push_back(
        IsFloat(tensor.dtype())
            ? absl::StrFormat("%.*g", tensor.dtype() == DType::kF64 ? 17 : 9, tensor.GetDouble(i))
            : absl::StrCat(tensor.GetInt(i)));
  }
  return absl::StrCat("[", absl::StrJoin(values, ", "), "]");
}

template <typename Items, typename Format>
std::string List(const Items& items, Format format) {
  return absl::StrJoin(items, ", ",
                       [&](std::string* out, const auto& item) { *out += format(item); });
}

std::string Print(const Graph& graph, int64_t max_elements, const std::string& margin) {
  const std::string indent = margin + "  ";
  std::vector<std::string> names(graph.size());
  const auto input = [&](const Input& in) {
    names[in.node] = "%" + QuoteIfNeeded(in.name);
    return names[in.node] + ": " + (in.is_symbol ? "symbol" : ToString(in.declared));
  };
  std::string text = "func(" + List(graph.inputs(), input) + ") {\n";
  const auto print_checks = [&](NodeId after) {
    for (const auto& [condition, message] : GraphAccess::ChecksAfter(graph, after))
      absl::StrAppend(&text, indent, "require ", weft::ToString(condition), " ", Quote(message),
                      "\n");
  };
  print_checks(GraphAccess::kStart);
  for (NodeId id = 0, number = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kInput) continue;
    names[id] = absl::StrCat("%", number++);
    absl::StrAppend(&text, indent, names[id], ": ", ToString(node.type), " = ", Name(node.op));
    if (node.op == Op::kConst) absl::StrAppend(&text, " ", ValuesText(node.value, max_elements));
    if (!node.operands.empty()) {
      absl::StrAppend(&text, "(", List(node.operands, [&](NodeId x) { return names[x]; }), ")");
    }
    if (!node.attrs.empty()) {
      const auto attr = [](const auto& a) { return a.first + " = " + weft::ToString(a.second); };
      absl::StrAppend(&text, " {", List(node.attrs, attr), "}");
    }
    if (!node.binds.empty())
      absl::StrAppend(&text, " binds [", List(node.binds, QuoteIfNeeded), "]");
    for (const auto& body : node.bodies)
      absl::StrAppend(&text, " ", Print(*body, max_elements, indent));
    text += "\n";
    if (KindOf(node.op) == OpKind::kControl) print_checks(id);
  }
  const auto output = [&](const Output& o) {
    return QuoteIfNeeded(o.name) + " = " + names[o.node];
  };
  return absl::StrCat(text, indent, "return ", List(graph.outputs(), output), "\n", margin, "}");
}

}  // namespace

std::string ToString(const Graph& graph, int64_t max_elements) {
  return Print(graph, max_elements, "") + "\n";
}

}  // namespace weft::ir
