// Makes one product of those that project the same tensor, as for query, key and value.
#pragma once

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// Three products of one tensor with constant matrices, and the constant biases that are added to
// them, become one product and one sum, of which each takes a slice. Two stay apart: they are
// usually a gate and what it gates, and each has its own consumers to fuse. So do
// matrices of which some are to be halves and some not.
absl::StatusOr<ir::Graph> MergeSiblingProducts(ir::Graph graph);

}  // namespace weft::compiler
