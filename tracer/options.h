// How a function is traced.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace weft {

// Overrides the rule that a dim or an integer becomes a symbol at its second value.
struct Mark {
  // A symbol from the first call. A value outside the range is an error.
  static Mark Dynamic(int64_t min = std::numeric_limits<int64_t>::min(),
                      int64_t max = std::numeric_limits<int64_t>::max()) {
    return {true, min, max};
  }
  // Each value gets a trace of its own.
  static Mark Static() { return {}; }

  bool dynamic = false;
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();
};

struct JitOptions {
  struct Parameter {
    std::string name;  // For explanations and saved traces. The default is "arg<position>".
    // By axis, which may be negative; an integer has axis 0. They hold for each element of a list.
    std::map<int, Mark> marks;
  };

  std::vector<Parameter> parameters;  // The first so many.
  bool strict = false;                // Makes a graph break an error.
  int capacity = 32;                  // The most traces that are kept.
  // Called, on the caller's thread, with the reason for each new trace.
  std::function<void(const std::string& reason)> on_trace;
  // Called once, when the first trace is evicted, with the guard that has failed most and how to do
  // without it. By default that goes to stderr.
  std::function<void(const std::string& notice)> on_notice;
};

// Counts since a function was made. Each piece between graph breaks is a trace.
struct JitStats {
  int64_t traces = 0;
  int64_t hits = 0;  // Calls that did not run the body.
  int64_t breaks = 0;
  int64_t evictions = 0;
  std::string last_reason;
};

}  // namespace weft
