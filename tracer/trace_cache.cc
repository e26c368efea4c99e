#include "weft/tracer/trace_cache.h"

#include <algorithm>
#include <utility>

namespace weft::tracer {
namespace {

// Captured weights are the same memory in each call, and are not compared byte by byte.
bool SameValue(const HostTensor& a, const HostTensor& b) {
  return a.bytes().data() == b.bytes().data() || a == b;
}

bool SameGraph(const ir::Graph& a, const ir::Graph& b);

bool SameBody(const std::shared_ptr<const ir::Graph>& a,
              const std::shared_ptr<const ir::Graph>& b) {
  return a == b || SameGraph(*a, *b);
}

bool SameGraph(const ir::Graph& a, const ir::Graph& b) {
  return std::ranges::equal(a.nodes(), b.nodes(),
                            [](const ir::Node& x, const ir::Node& y) {
                              return x.op == y.op && x.operands == y.operands && x.type == y.type &&
                                     x.attrs == y.attrs && x.binds == y.binds &&
                                     std::ranges::equal(x.bodies, y.bodies, SameBody) &&
                                     SameValue(x.value, y.value);
                            }) &&
         std::ranges::equal(a.inputs(), b.inputs()) &&
         std::ranges::equal(a.outputs(), b.outputs(), {}, &ir::Output::node, &ir::Output::node) &&
         std::ranges::equal(a.checks(), b.checks(), {}, &Check::condition, &Check::condition);
}

}  // namespace

template <typename Predicate>
std::shared_ptr<const Trace> TraceCache::Touch(Predicate matches) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(traces_, [&](const auto& t) { return matches(*t); });
  if (found == traces_.end()) return nullptr;
  traces_.splice(traces_.begin(), traces_, found);
  return traces_.front();
}

std::shared_ptr<const Trace> TraceCache::Find(const Description& call) {
  return Touch([&](const Trace& trace) { return trace.guard && trace.guard->Admits(call); });
}

std::shared_ptr<const Trace> TraceCache::FindPiece(const ir::Graph& graph) {
  return Touch([&](const Trace& trace) { return !trace.guard && SameGraph(trace.graph, graph); });
}

bool TraceCache::Insert(std::shared_ptr<const Trace> trace) {
  const std::lock_guard lock(mutex_);
  traces_.push_front(std::move(trace));
  if (traces_.size() <= capacity_) return false;
  traces_.pop_back();
  return true;
}

std::shared_ptr<const Trace> TraceCache::Nearest(const Description& call) const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Trace> nearest;
  for (const auto& trace : traces_) {
    if (!trace->guard) continue;
    if (trace->guard->HasForm(call)) return trace;
    if (nearest == nullptr) nearest = trace;
  }
  return nearest;
}

std::vector<std::shared_ptr<const Trace>> TraceCache::Whole() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Trace>> whole(traces_.begin(), traces_.end());
  std::erase_if(whole, [](const auto& trace) { return !trace->guard; });
  return whole;
}

}  // namespace weft::tracer
