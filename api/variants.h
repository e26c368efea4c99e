// An ONNX model on a device, built once for each structure that its inputs turn out to have.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/api/onnx_compiler.h"

namespace weft {

// A copy on the host that owns its memory, which a caller's tensor may only borrow.
absl::StatusOr<HostTensor> OwnedCopy(const AnyTensor& tensor);
// Its value is copied if it decides structure. `tensor` outlives the result.
onnx::Example ExampleOf(const AnyTensor& tensor);

// Any thread may use it.
class Variants {
 public:
  // A file, or else bytes that outlive the result.
  using Source = OnnxBytes;

  // Builds the model now, unless its structure depends on its inputs.
  static absl::StatusOr<std::shared_ptr<Variants>> Open(std::shared_ptr<opencl::Device> device,
                                                        Source source, OnnxOptions options);

  const std::vector<onnx::DeclaredPort>& inputs() const { return inputs_; }
  const std::vector<onnx::DeclaredPort>& outputs() const { return outputs_; }

  bool has_state() const { return has_state_; }

  // The model for these inputs. It takes those that have not become constants.
  absl::StatusOr<std::shared_ptr<const Model>> For(const onnx::Examples& examples);

 private:
  absl::StatusOr<OnnxCompiler> Read();
  absl::Status Build(CompiledOnnx compiled);
  // Fails if the file is not as it was when it was first read.
  absl::Status CheckUnchanged(const std::string& path);
  absl::Status CheckNames(const onnx::Examples& examples) const;

  std::shared_ptr<opencl::Device> device_;
  Source source_;
  OnnxOptions options_;
  std::vector<onnx::DeclaredPort> inputs_;
  std::vector<onnx::DeclaredPort> outputs_;

  bool has_state_ = false;

  std::mutex mutex_;
  std::vector<std::pair<onnx::Structure, std::shared_ptr<const Model>>> built_;
  std::map<std::string, std::pair<uint64_t, std::chrono::system_clock::time_point>> stamps_;
};

}  // namespace weft
