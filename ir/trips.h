// The body of a loop, in a form that one kernel can repeat.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/ir/graph.h"

namespace weft::ir {

// Says how a straight graph is one trip of a loop. Its first inputs are carried. Its outputs are
// their next values, then those to stack and last, if the loop `stops`, an integer or bool that is
// 0 to stop.
struct Trips {
  std::string number;  // The symbol that counts the trips. No shape mentions it.
  std::string count;   // The symbol for how many trips are made at once, from that one on.
  int carried = 0;
  bool stops = false;
};

// As a graph it makes the first of the trips. Its inputs are the body's, and its outputs are the
// `states`, the `stacks` and, if the loop stops, the `progress`.
struct TripGraph {
  Graph graph;
  // The int64 scalar through which alone the graph knows the trip's number, if it needs that.
  std::optional<NodeId> counter;
  // Each state is a copy of a carried input. After a trip it takes the value of its next, which is
  // no state.
  std::vector<NodeId> states;
  std::vector<NodeId> nexts;
  std::vector<NodeId> stacks;  // Each repeats a value along a new first axis, of `count`.
  std::optional<NodeId> again;
  NodeId progress = 0;  // Room for two int64s: the trips that were made, and whether to go on.
};

// Nothing if the trip's number is used in a way that tensors cannot stand for.
std::optional<TripGraph> MakeTripGraph(const Graph& body, const Trips& trips);

}  // namespace weft::ir
