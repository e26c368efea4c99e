// The value of one node, for folding.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// `node` has been typed by a graph whose checks hold at `dims`.
absl::StatusOr<HostTensor> EvaluateNode(const Node& node, std::vector<HostTensor> operands,
                                        const Bindings& dims = {});

}  // namespace weft::ir
