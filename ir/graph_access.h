// What control ops and rewrites need of a graph, beyond what its users do.
#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/ir/graph.h"

namespace weft::ir {

class GraphAccess {
 public:
  // Stands for the control op before the first.
  static constexpr NodeId kStart = Graph::kStart;

  // An empty body for a control op of `graph`, which knows its symbols and facts.
  static Graph Nested(const Graph& graph);
  // An empty graph for a straight run of another's nodes, up to the next control op.
  static Graph Knowing(Facts facts, std::set<std::string> symbols);
  // A name that neither `graph` nor any graph around it or within it has.
  static std::string FreshSymbol(Graph& graph, absl::string_view kind);
  // For the body of a while.
  static Expr DeclareCounter(Graph& graph, const std::string& name);
  // The same inputs, facts and checks, with no other node and no output. A graph with control ops
  // has none, since its later facts do not hold from the start.
  static absl::StatusOr<Graph> CloneSignature(const Graph& graph);
  // Those between a control op, or kStart, and the next one. They mention no later symbol.
  static absl::Span<const Check> ChecksAfter(const Graph& graph, NodeId control);
  // Whether the node is made of constants and symbols alone.
  static bool IsStatic(const Graph& graph, NodeId id) { return graph.is_static_[id]; }
  // How many graphs lie around it.
  static int Depth(const Graph& graph) { return graph.depth_; }
  // Changes a node's shape without regard to its op or its users.
  static void SetDim(Graph& graph, NodeId id, int axis, const Expr& size) {
    graph.nodes_[id].type.shape[axis] = size;
  }
  // Frees a constant's elements, which nothing may read afterwards.
  static void DropValue(Graph& graph, NodeId id) { graph.nodes_[id].value = {}; }
};

}  // namespace weft::ir
