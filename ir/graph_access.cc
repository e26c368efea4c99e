#include "weft/ir/graph_access.h"

#include <algorithm>
#include <utility>

#include "weft/support/status.h"

namespace weft::ir {

absl::Span<const Check> GraphAccess::ChecksAfter(const Graph& graph, NodeId control) {
  const auto range = std::ranges::equal_range(graph.check_follows_, control);
  return absl::MakeConstSpan(graph.checks_)
      .subspan(range.begin() - graph.check_follows_.begin(), range.size());
}

Graph GraphAccess::Knowing(Facts facts, std::set<std::string> symbols) {
  Graph graph;
  graph.facts_ = std::move(facts);
  graph.symbols_ = std::move(symbols);
  return graph;
}

Graph GraphAccess::Nested(const Graph& graph) {
  Graph body = Knowing(graph.facts_, graph.symbols_);
  body.depth_ = graph.depth_ + 1;
  body.fresh_symbols_ = graph.fresh_symbols_;
  return body;
}

std::string GraphAccess::FreshSymbol(Graph& graph, absl::string_view kind) {
  while (true) {
    std::string name = absl::StrCat(kind, "_", (*graph.fresh_symbols_)++);
    if (!graph.symbols_.contains(name)) return name;
  }
}

Expr GraphAccess::DeclareCounter(Graph& graph, const std::string& name) {
  graph.symbols_.insert(name);
  graph.facts_.Assume(Ge(Expr::Symbol(name), 0));
  return Expr::Symbol(name);
}

absl::StatusOr<Graph> GraphAccess::CloneSignature(const Graph& graph) {
  if (graph.has_control())
    return Unsupported("a graph with control ops is rewritten region by region");
  Graph clone = Knowing(graph.facts_, graph.symbols_);
  clone.checks_ = graph.checks_;
  clone.check_follows_ = graph.check_follows_;
  for (const Input& input : graph.inputs_) {
    WEFT_RETURN_IF_ERROR(clone.AddInput(input.name, input.declared).status());
    clone.inputs_.back().is_symbol = input.is_symbol;
  }
  return clone;
}

}  // namespace weft::ir
