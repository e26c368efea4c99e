// Runs graphs on the default OpenCL device, against the interpreter.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/runtime/session.h"

namespace weft {

// Opened once, with no cache of binaries. Having no device ends the test.
std::shared_ptr<opencl::Device> TestDevice();

absl::StatusOr<Program> CompileText(const std::string& text, const std::string& target = "cpu");
// The session poisons memory that holds no tensor.
absl::StatusOr<Session> StartSession(Program program,
                                     std::shared_ptr<opencl::Device> device = TestDevice());

// Floats are in [-1, 1], and integers in [-3, 3] or, if unsigned, [0, 3].
absl::StatusOr<NamedTensors> RandomInputs(const ir::Graph& graph, const Bindings& dims);

// Compiles once, and compares the device with the interpreter at each of `shapes`.
absl::Status MatchesInterpreter(const ir::Graph& graph, const CompileOptions& options,
                                const std::vector<Bindings>& shapes);

}  // namespace weft
