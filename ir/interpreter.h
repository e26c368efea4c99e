// Runs the IR in plain C++. It folds constants and is the reference that devices are tested
// against; it is slow, and never stands in for a device.
#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// Is shown the value of each node, other than those within bodies.
using Observer = std::function<void(NodeId, const HostTensor&)>;

// Returns the outputs in the graph's order.
absl::StatusOr<std::vector<HostTensor>> Interpret(const Graph& graph, const NamedTensors& inputs,
                                                  const Observer& observe = {});

}  // namespace weft::ir
