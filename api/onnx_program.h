// An ONNX file as a program in memory.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/program/program.h"

namespace weft {

// Errors start with `path`.
absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options);

}  // namespace weft
