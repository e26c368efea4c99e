// Runs an ONNX file whose structure may depend on its inputs.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"

namespace weft {

class Variants;

// It builds the model again for inputs with a new rank, a new list of axes, or unequal dims of one
// name, and keeps what it has built. A new size builds nothing. One thread uses it at a time.
class OnnxSession {
 public:
  static absl::StatusOr<OnnxSession> Open(const std::shared_ptr<opencl::Device>& device,
                                          const std::string& path, const OnnxOptions& options = {});

  // Returns the outputs in the model's order. An input may replace an initializer that the model
  // lists among its inputs.
  absl::StatusOr<std::vector<HostTensor>> Run(const NamedTensors& inputs);

  // As Session's. Inputs of a new structure need the state to be reset first.
  absl::Status ResetState();
  absl::Status TruncateState(int64_t length);

 private:
  Session* holder_ = nullptr;  // Of the state, once a run has made one.
  std::shared_ptr<Variants> variants_;
  std::map<const Model*, Session> sessions_;
};

}  // namespace weft
