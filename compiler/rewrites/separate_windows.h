// Pools a wide window along one axis after another, so that a window of k by k costs 2k.
#pragma once

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

absl::StatusOr<ir::Graph> SeparateWindows(ir::Graph graph);

}  // namespace weft::compiler
