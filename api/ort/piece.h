// Some nodes of ONNX Runtime's graph, as a model of their own.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/ort/host_graph.h"
#include "weft/importer/importer.h"

namespace weft::ort {

// Positions in HostGraph::nodes, in their order.
using Group = std::vector<size_t>;

// What the group reads and does not make, constants included.
std::vector<std::string> InputsOf(const HostGraph& graph, const Group& group);
// What it makes that other nodes, or the graph's caller, read.
std::vector<std::string> OutputsOf(const HostGraph& graph, const Group& group);

struct Piece {
  std::string bytes;  // Of an ONNX model.
  // Those that apply to its inputs. Weights are among the constants, which have no limit of 2 GiB,
  // and borrow ONNX Runtime's memory.
  ImportOptions options;
};

absl::StatusOr<Piece> CutPiece(const HostGraph& graph, const Group& group,
                               const std::vector<std::string>& outputs,
                               const ImportOptions& options);

// Fails if an option names an input or a dim that the whole graph lacks.
absl::Status CheckNames(const HostGraph& graph, const ImportOptions& options);

}  // namespace weft::ort
