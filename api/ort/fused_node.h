// A group of ONNX Runtime's nodes that Weft has compiled, and how it is run.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/onnx_model.h"
#include "weft/api/ort/host.h"
#include "weft/api/ort/memory.h"

namespace weft::ort {

// Any number of threads may run it at once, each in a session of its own.
class FusedNode : public OrtNodeComputeInfo {
 public:
  // `node` stands for `graph` in ONNX Runtime's plan.
  static absl::StatusOr<std::unique_ptr<FusedNode>> Compile(
      const OrtGraph* graph, const OrtNode* node, OnnxOptions options,
      const std::shared_ptr<opencl::Device>& device, const std::shared_ptr<Memory>& memory);

 private:
  explicit FusedNode(OnnxModel model);

  absl::Status Run(OrtKernelContext* context);
  absl::StatusOr<Session> TakeSession(const std::shared_ptr<const Model>& model);

  OnnxModel model_;
  std::shared_ptr<opencl::Device> device_;
  std::shared_ptr<Memory> memory_;
  std::map<std::string, size_t> inputs_;  // Their positions among the node's.
  std::mutex mutex_;
  std::multimap<const Model*, Session> idle_;
};

}  // namespace weft::ort
