// Joins the tracer to the compiler and the runtime.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/importer/importer.h"
#include "weft/opencl/device.h"
#include "weft/tracer/jit.h"

namespace weft {

// Compiles traces for `device`, and leaves their results there. All traces on one device, of any
// function, hold equal weights once.
std::shared_ptr<const Backend> DeviceBackend(std::shared_ptr<opencl::Device> device,
                                             CompileOptions options = {});

template <typename Body>
auto Jit(std::shared_ptr<opencl::Device> device, Body body, JitOptions options = {}) {
  return Jit(DeviceBackend(std::move(device)), std::move(body), std::move(options));
}

// An ONNX model that traced functions can call.
absl::StatusOr<Module> ImportModule(const std::string& path, const ImportOptions& options = {});

// Writes what Jitted::GraphFor gives as a .weft file, which checks the guards before each run. The
// target "auto" is that of the default device.
absl::Status SaveTrace(const absl::StatusOr<std::shared_ptr<const ir::Graph>>& trace,
                       const std::string& path, CompileOptions options = {});

}  // namespace weft
