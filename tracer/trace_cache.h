// The compiled traces of one function.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "weft/ir/graph.h"
#include "weft/tracer/backend.h"
#include "weft/tracer/guard.h"

namespace weft::tracer {

struct Trace {
  ir::Graph graph;
  // A whole call is found by its guard, and a piece between breaks by its graph.
  std::optional<Guard> guard;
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

 private:
  template <typename Predicate>
  std::shared_ptr<const Trace> Touch(Predicate matches);

  size_t capacity_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<const Trace>> traces_;  // The latest first.
};

}  // namespace weft::tracer
