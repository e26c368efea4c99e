// Tells whether a function still records what it once did, which it does not if a value that it
// captures has changed.
#pragma once

#include <cstddef>
#include <vector>

#include "weft/ir/graph.h"
#include "weft/symbolic/evaluator.h"

namespace weft::tracer {

// Its hashes hold only within one process.
class Fingerprint {
 public:
  // Reads the graph's constants, once. The graph must outlive this.
  explicit Fingerprint(const ir::Graph& graph);

  // A hash of what the graph computes where its symbols have `values`. Graphs that differ only in
  // which sizes are symbols mostly have the same.
  size_t At(const Bindings& values) const;

 private:
  const ir::Graph& graph_;
  // These are for each node.
  std::vector<size_t> constants_;
  std::vector<std::vector<Fingerprint>> bodies_;
};

}  // namespace weft::tracer
