// Puts a model's graphs in the form that lowering relies on.
#pragma once

#include "absl/status/status.h"
#include "importer/onnx.pb.h"

namespace weft::onnx {

// In every graph and function: each node comes after those that it reads, outputs that nothing
// reads lose their names, and initializers that nothing reads are gone. Fails on a cycle.
absl::Status Normalise(Model& model);

}  // namespace weft::onnx
