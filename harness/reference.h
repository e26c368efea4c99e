// Compares a device with the interpreter, and finds where they first differ.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/runtime/session.h"

namespace weft {

// `model` is `graph`, as compiled with `options`. Returns the greatest absolute difference in
// the outputs. If they do not match, the error names the first node whose value does not: to find
// it, ever closer cuts of the graph are compiled and run, so that kernels stay fused as they were.
absl::StatusOr<double> CompareWithInterpreter(const std::shared_ptr<const Model>& model,
                                              const ir::Graph& graph, const CompileOptions& options,
                                              const NamedTensors& inputs);

}  // namespace weft
