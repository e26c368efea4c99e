// Gives a model's graph its inputs, and what is required of their dims.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/importer/importer.h"
#include "weft/importer/scope.h"
#include "weft/importer/structure.h"

namespace weft::onnx {

absl::StatusOr<std::vector<DeclaredPort>> DeclaredInputs(const Graph& graph);
// A type that the model leaves out is float32.
std::vector<DeclaredPort> DeclaredOutputs(const Graph& graph);

// Defines them in `scope`, after its initializers, and starts its decisions. `structure` has the
// inputs that are to be constants, and gets the rest but for its conditions.
absl::Status AddInputs(const Graph& graph, const std::vector<DeclaredPort>& ports,
                       const ImportOptions& options, const Examples& examples, Scope& scope,
                       Structure& structure);

}  // namespace weft::onnx
