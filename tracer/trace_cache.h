// The compiled traces of one function.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "weft/ir/graph.h"
#include "weft/tracer/backend.h"
#include "weft/tracer/guard.h"

namespace weft::tracer {

// The call that a whole trace was recorded for, and what that gave.
struct Recording {
  Arguments arguments;        // Their tensors have no elements.
  std::vector<bool> dynamic;  // For each of their sizes.
  Bindings values;            // Of those sizes, by their symbols.
  size_t hash = 0;            // Its fingerprint at those values.
};

struct Trace {
  ir::Graph graph;
  // A whole call is found by its guard, and a piece between breaks by its graph.
  std::optional<Guard> guard;
  Recording recording;
  std::shared_ptr<const Backend::Executable> executable;
};

// Safe to use from several threads. When it is full, the trace that was used longest ago goes.
class TraceCache {
 public:
  explicit TraceCache(size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  std::shared_ptr<const Trace> Find(const Description& call);
  std::shared_ptr<const Trace> FindPiece(const ir::Graph& graph);
  // Returns whether another had to go.
  bool Insert(std::shared_ptr<const Trace> trace);
  // The latest whole trace with the form of `call`, or else the latest of any form.
  std::shared_ptr<const Trace> Nearest(const Description& call) const;

  // Those that have a guard.
  std::vector<std::shared_ptr<const Trace>> Whole() const;

 private:
  template <typename Predicate>
  std::shared_ptr<const Trace> Touch(Predicate matches);

  size_t capacity_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<const Trace>> traces_;  // The latest first.
};

}  // namespace weft::tracer
