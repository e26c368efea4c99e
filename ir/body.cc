#include "weft/ir/body.h"

#include "weft/ir/graph_access.h"
#include "weft/ir/queries.h"
#include "weft/support/status.h"

namespace weft::ir {

Body::Body(Builder* outer) {
  graph_ = GraphAccess::Nested(outer->graph_);
  origin_ = outer->origin_;
  layer_ = outer->layer_;
  status_ = outer->status_;
  outer_ = outer;
  if (GraphAccess::Depth(graph_) > kMaxNesting)
    Fail(Unsupported("bodies are nested more than ", kMaxNesting, " deep"));
}

Value Body::Use(Builder& builder, Value value) {
  if (&value.builder() == &builder) return value;
  Builder& outer = *builder.outer_;
  const NodeId id = Use(outer, value).id();
  if (id < 0 || !builder.ok()) return builder.Fail(outer.status());
  const Graph& graph = outer.graph_;
  std::map<NodeId, NodeId>& used = builder.used_;
  if (!GraphAccess::IsStatic(graph, id) && !used.contains(id)) {
    used[id] =
        builder.Input(absl::StrCat("captured", builder.captures_.size()), graph[id].type).id();
    builder.captures_.push_back(id);
    if (const Shape* elements = Recall({outer, id})) builder.read_[used[id]] = *elements;
  }
  for (const NodeId part : Ancestors(graph, id, [&](NodeId n) { return used.contains(n); })) {
    Node node = graph[part];
    for (NodeId& operand : node.operands) operand = used[operand];
    used[part] = builder.Add(std::move(node)).id();
  }
  return {builder, used[id]};
}

std::set<std::string> Body::InputsBehind(Value value) {
  const Builder& builder = value.builder();
  const Graph& graph = builder.graph_;
  std::set<std::string> names;
  for (const NodeId id : Ancestors(graph, value.id(), [](NodeId) { return false; })) {
    if (graph[id].op != Op::kInput) continue;
    if (builder.outer_ == nullptr) names.insert(graph[id].name);
    for (const NodeId captured : builder.captures_) {
      if (builder.used_.at(captured) == id) names.merge(InputsBehind({*builder.outer_, captured}));
    }
  }
  return names;
}

const Shape* Body::Recall(Value value) {
  const auto found = value.builder().read_.find(value.id());
  return found != value.builder().read_.end() ? &found->second : nullptr;
}

}  // namespace weft::ir
