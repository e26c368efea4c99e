// From a model file to a program, in one step.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/importer/importer.h"
#include "weft/opencl/device_info.h"

namespace weft {

struct OnnxOptions {
  ImportOptions import;
  CompileOptions compile;
};

// `target` is a profile's name, or "auto" for the one that suits `device`. With no device that is
// the default device's, or "gpu" on a machine that has none.
absl::StatusOr<Profile> ChooseProfile(const std::string& target,
                                      const opencl::DeviceInfo* device = nullptr);

// Errors start with `path`.
absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options);

}  // namespace weft
