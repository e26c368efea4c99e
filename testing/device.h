// Runs graphs on the default OpenCL device, against the interpreter.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/pipeline.h"
#include "weft/runtime/session.h"
#include "weft/tensor/compare.h"
#include "weft/testing/random_graph.h"
#include "weft/testing/test_device.h"

namespace weft {

absl::StatusOr<Program> CompileText(const std::string& text, const std::string& target = "cpu");
// The session poisons memory that holds no tensor.
absl::StatusOr<Session> StartSession(Program program,
                                     const std::shared_ptr<opencl::Device>& device = TestDevice());

absl::Status ProgramMatches(const ir::Graph& graph, Program program,
                            const std::vector<Bindings>& shapes, Tolerance tolerance = {});
// Compiles once, and compares the device with the interpreter at each of `shapes`.
absl::Status MatchesInterpreter(const ir::Graph& graph, const CompileOptions& options,
                                const std::vector<Bindings>& shapes);

}  // namespace weft
