// A call's arguments, flattened, and the choice of which of their sizes are symbols.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/tracer/function.h"

namespace weft::tracer {

// What a guard looks at.
struct Description {
  explicit Description(const Arguments& arguments);

  Dims form;    // Places in lists, kinds, dtypes and ranks.
  Dims floats;  // As bits.
  Dims sizes;   // Every dim and integer, in order.
};

// One of Description::sizes.
struct Size {
  std::string label;   // "q.dim(1)"
  std::string symbol;  // "q_1"
  std::optional<Mark> mark;
  bool is_plain = false;  // As in Argument.
};

// The name of an argument as an input of a graph: "q", or "keys_2".
std::string InputName(const JitOptions& options, const Argument& argument);
// For people: "q", or "keys[2]".
std::string Label(const JitOptions& options, const Argument& argument);
// Fails if a mark is for an axis that is not there.
absl::StatusOr<std::vector<Size>> SizesOf(const JitOptions& options, const Arguments& arguments);

// Remembers the first value of each size, for each of the latest forms. It has no lock.
class Promotions {
 public:
  explicit Promotions(size_t capacity) : capacity_(capacity) {}

  // Which sizes are symbols from now on. Adds a reason for each that has just become one.
  std::vector<bool> Observe(const Description& call, const std::vector<Size>& sizes,
                            std::vector<std::string>& reasons);

 private:
  struct History {
    Dims form;
    Dims first;
    std::vector<bool> dynamic;
  };

  size_t capacity_;
  std::list<History> histories_;  // The latest first.
};

}  // namespace weft::tracer
