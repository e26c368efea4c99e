// Conditions on dims that decide the structure of a graph: whether a Squeeze drops an axis, or
// which of two branches of different ranks is taken.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "weft/ir/builder.h"
#include "weft/symbolic/evaluator.h"

namespace weft::onnx {

class Decisions {
 public:
  // Forgets those of an earlier import, but not which guesses have failed. `dims` are those of the
  // inputs, and `example` has their values, if the graph is for some.
  void Start(std::set<std::string> dims, Bindings example);

  // Returns whether `condition` is to hold, and requires that in `builder`.
  bool Decide(ir::Builder& builder, const Condition& condition, bool usually,
              absl::string_view why);

  // After an import has failed: takes the other side of its last guess. False if there is no guess
  // left to change.
  bool Revise();

  // Those that the graph requires.
  const std::vector<Condition>& taken() const { return taken_; }

 private:
  struct Guess {
    Condition condition;
    bool holds = true;
    bool is_revised = false;
  };

  std::set<std::string> dims_;
  Bindings example_;
  std::vector<Guess> guesses_;  // In the order that they were first needed.
  int revisions_ = 0;
  std::vector<Condition> taken_;
};

}  // namespace weft::onnx
