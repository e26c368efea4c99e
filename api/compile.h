// Compiles an ONNX file in one step.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/importer/importer.h"
#include "weft/runtime/session.h"

namespace weft {

struct OnnxOptions {
  ImportOptions import;
  CompileOptions compile;
  LoadOptions load;  // What it refers to must outlive an OnnxSession, which may build again.
};

// Replaces the target "auto" with what suits `device`. With no device that is the default device,
// if the machine has one.
CompileOptions ChooseTarget(CompileOptions options, const opencl::DeviceInfo* device = nullptr);

// Writes a .weft file, whole or not at all, and never over the model or its external data.
absl::Status CompileOnnx(const std::string& path, const std::string& output,
                         const OnnxOptions& options = {});

// Compiles for `device`, unless its cache has the result, and loads that.
absl::StatusOr<std::shared_ptr<const Model>> LoadOnnx(const std::shared_ptr<opencl::Device>& device,
                                                      const std::string& path,
                                                      const OnnxOptions& options = {});

}  // namespace weft
