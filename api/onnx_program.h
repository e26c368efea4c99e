// An ONNX file as a program in memory.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/importer/onnx_file.h"
#include "weft/program/program.h"

namespace weft {

// Tells the file which of its ports the options make state.
absl::Status MarkState(onnx::OnnxFile& file, const CompileOptions& options);

// Errors start with `path`.
absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options,
                                        const opencl::DeviceInfo* device = nullptr);

}  // namespace weft
