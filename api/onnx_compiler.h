// Compiles an ONNX model for the inputs at hand, unless the cache has it already.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/api/model_cache.h"
#include "weft/importer/onnx_file.h"

namespace weft {

// Errors start with the path, if there is one. Notices are given whether or not it compiles.
class OnnxCompiler {
 public:
  // ChooseTarget has been applied to `options`.
  static absl::StatusOr<OnnxCompiler> Open(OnnxBytes source, OnnxOptions options,
                                           const opencl::CacheOptions& cache);

  const std::vector<onnx::DeclaredPort>& inputs() const { return ports_.inputs; }
  const std::vector<onnx::DeclaredPort>& outputs() const { return ports_.outputs; }

  // `examples` are as for OnnxFile::Import.
  absl::StatusOr<CompiledOnnx> Compile(const onnx::Examples& examples) &&;
  // Nothing if the model's structure depends on its inputs.
  absl::StatusOr<std::optional<CompiledOnnx>> CompileIfSettled() &&;

 private:
  OnnxCompiler(OnnxBytes source, OnnxOptions options, const opencl::CacheOptions& cache);

  absl::Status Parse();
  std::optional<CompiledOnnx> Find(const onnx::Examples& examples);
  absl::StatusOr<onnx::Imported> Import(const onnx::Examples& examples, bool* needs_examples);
  absl::StatusOr<CompiledOnnx> Finish(onnx::Imported imported, bool had_examples);

  OnnxBytes source_;
  OnnxOptions options_;
  ModelCache cache_;
  DeclaredPorts ports_;
  std::optional<onnx::OnnxFile> file_;
  std::vector<std::string> import_notices_;
};

}  // namespace weft
