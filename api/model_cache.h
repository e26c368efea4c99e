// Keeps what ONNX models have been compiled to. It only saves time: whatever goes wrong is a miss.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "weft/api/compile.h"
#include "weft/importer/structure.h"
#include "weft/opencl/binary_cache.h"
#include "weft/program/program.h"

namespace weft {

// A file, or else bytes that outlive whatever is given them.
struct OnnxBytes {
  std::string path;
  absl::string_view bytes;
};

struct DeclaredPorts {
  std::vector<onnx::DeclaredPort> inputs;
  std::vector<onnx::DeclaredPort> outputs;
};

// A model, compiled for one structure of its inputs.
struct CompiledOnnx {
  Program program;
  onnx::Structure structure;
  std::vector<std::string> external_files;
  std::vector<std::string> import_notices;
  std::vector<std::string> compile_notices;
};

// The entries of one model under one set of options. Make it before the model is read.
class ModelCache {
 public:
  ModelCache(const opencl::CacheOptions& cache, OnnxBytes source, const OnnxOptions& options);

  // If it has been compiled before.
  std::optional<DeclaredPorts> Ports() const;
  // One that suits `examples` or, if there are none, that was compiled with none.
  std::optional<CompiledOnnx> Find(const onnx::Examples& examples);
  // To call before an import. From then on, the times of files show whether they have changed.
  void AwaitClockTick() const;
  // Stores nothing if a file may have changed while it was being compiled.
  void Store(const DeclaredPorts& ports, const CompiledOnnx& compiled, bool had_examples);

 private:
  std::string ReadIndex() const;
  // Empty if it cannot be read.
  const std::string& ExternalDigest(const std::string& relative);

  opencl::BinaryCache cache_;
  OnnxBytes source_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::string content_;
  std::string key_;  // Empty if there is no cache.
  std::map<std::string, std::string> external_digests_;
};

}  // namespace weft
