#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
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

}  // namespace

std::string ToString(const Graph& graph, int64_t max_elements) {
  std::vector<std::string> names(graph.size());
  const auto list = [](const auto& items, auto format) {
    return absl::StrJoin(items, ", ",
                         [&](std::string* out, const auto& item) { *out += format(item); });
  };
  std::string text = "func(" +
                     list(graph.inputs(),
                          [&](const Input& input) {
                            names[input.node] = "%" + QuoteIfNeeded(input.name);
                            return names[input.node] + ": " +
                                   (input.is_symbol ? "symbol" : ToString(input.declared));
                          }) +
                     ") {\n";
  for (const auto& [condition, message] : graph.checks()) {
    absl::StrAppend(&text, "  require ", weft::ToString(condition), " ", Quote(message), "\n");
  }
  for (NodeId id = 0, number = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kInput) continue;
    names[id] = absl::StrCat("%", number++);
    absl::StrAppend(&text, "  ", names[id], ": ", ToString(node.type), " = ", Name(node.op));
    if (node.op == Op::kConst) absl::StrAppend(&text, " ", ValuesText(node.value, max_elements));
    if (!node.operands.empty()) {
      absl::StrAppend(&text, "(", list(node.operands, [&](NodeId x) { return names[x]; }), ")");
    }
    if (!node.attrs.empty()) {
      const auto attr = [](const auto& a) { return a.first + " = " + weft::ToString(a.second); };
      absl::StrAppend(&text, " {", list(node.attrs, attr), "}");
    }
    text += "\n";
  }
  const auto output = [&](const Output& o) {
    return QuoteIfNeeded(o.name) + " = " + names[o.node];
  };
  return absl::StrCat(text, "  return ", list(graph.outputs(), output), "\n}\n");
}

}  // namespace weft::ir
