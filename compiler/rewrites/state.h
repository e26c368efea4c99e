// Turns pairs of an input and an output into state, which a session keeps on the device.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/program/program.h"

namespace weft::compiler {

// From inputs to outputs.
using StatePairs = std::map<std::string, std::string>;

// `given` and, if `automatic`, the pairs with the usual names. Fails on a name that the model
// lacks.
absl::StatusOr<StatePairs> FindStatePairs(const std::vector<std::string>& inputs,
                                          const std::vector<std::string>& outputs, StatePairs given,
                                          bool automatic);

struct Stateful {
  ir::Graph graph;  // The states are its last inputs and its last outputs.
  std::vector<Program::State> states;
};

// A state that only gains rows becomes a buffer with room for more: a slice of it stands for the
// input, and a scatter writes the new rows in place. Its length is a symbol that no input binds.
absl::StatusOr<Stateful> KeepState(const ir::Graph& graph, const StatePairs& pairs);

}  // namespace weft::compiler
