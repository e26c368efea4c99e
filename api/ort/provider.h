// Weft in one of ONNX Runtime's sessions.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/api/ort/host.h"
#include "weft/api/ort/memory.h"

namespace weft::ort {

// The provider options among a session's.
absl::StatusOr<OnnxOptions> ReadOptions(const OrtSessionOptions* session);

class Provider : public OrtEp {
 public:
  Provider(std::shared_ptr<opencl::Device> device, std::shared_ptr<Memory> memory,
           OnnxOptions options, const OrtLogger* logger);

 private:
  absl::Status Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims);
  absl::Status CompileAll(const OrtGraph** graphs, const OrtNode** nodes, size_t count,
                          OrtNodeComputeInfo** results) const;

  std::shared_ptr<opencl::Device> device_;
  std::shared_ptr<Memory> memory_;
  OnnxOptions options_;
  const OrtLogger* logger_;
  // ONNX Runtime only logs a claim that fails, and goes on without Weft. So this fails the compile.
  absl::Status bad_option_;
};

}  // namespace weft::ort
