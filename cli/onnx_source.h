// The compile flags, and the reading of ONNX files that they apply to.
#pragma once

#include <string>
#include <vector>

#include "weft/api/compile.h"
#include "weft/cli/model_source.h"

namespace weft::cli {

class OnnxSource : public ModelSource {
 public:
  void AddFlags(std::vector<Flag>& flags) override;
  // Takes a .weft file too, with no compile flags.
  absl::StatusOr<Program> Open(const std::string& path, const opencl::DeviceInfo* device,
                               std::vector<std::string>* inputs) const override;
  absl::StatusOr<HostTensor> ReadTensor(const std::string& path) const override;

  absl::StatusOr<OnnxOptions> Options(const opencl::DeviceInfo* device) const;

 private:
  // Empty if not given.
  std::string target_;
  std::string precision_;
  std::vector<std::string> keep_fp32_;
  std::string storage_;
  std::string planner_;
  std::string tuning_;
  std::vector<std::string> bounds_;
  std::vector<std::string> constants_;
  std::vector<std::string> state_;
  std::vector<std::string> last_position_;
  std::vector<std::string> argmax_;
  std::string activations_;
  std::vector<std::string> ranks_;
  std::vector<std::string> split_dims_;
  std::vector<std::string> assumptions_;
};

// By its contents or, if those are damaged, by its name.
bool IsCompiledModel(const std::string& path);

}  // namespace weft::cli
