// Finds the largest parts of ONNX Runtime's graph that Weft can run.
#pragma once

#include <vector>

#include "weft/api/ort/host_graph.h"
#include "weft/api/ort/piece.h"
#include "weft/importer/importer.h"

namespace weft::ort {

// No path leaves a group and comes back to it. The importer is the judge: each node that it refuses
// is left out, with the reason as its `refusal`, and what remains is tried again.
std::vector<Group> Partition(HostGraph& graph, const ImportOptions& options);

}  // namespace weft::ort
