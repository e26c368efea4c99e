#include "weft/api/onnx_model.h"

#include <utility>

#include "weft/api/variants.h"
#include "weft/importer/call.h"
#include "weft/support/status.h"

namespace weft {

bool HasOnnxOp(const std::string& domain, const std::string& op_type) {
  const bool is_standard = domain.empty() || domain == "ai.onnx";
  return onnx::AllLowerings().contains(is_standard ? op_type : domain + "." + op_type);
}

ImportVerdict TryImportOnnx(const std::string& bytes, const ImportOptions& options) {
  absl::StatusOr<onnx::OnnxFile> file = onnx::OnnxFile::Parse(bytes);
  if (!file.ok()) return {file.status()};
  ImportVerdict verdict;
  verdict.status = std::move(*file).Import(options, {}, &verdict.needs_inputs).status();
  return verdict;
}

absl::StatusOr<OnnxModel> OnnxModel::Load(const std::shared_ptr<opencl::Device>& device,
                                          std::string bytes, const OnnxOptions& options) {
  OnnxModel model;
  model.bytes_ = std::make_shared<std::string>(std::move(bytes));
  WEFT_ASSIGN_OR_RETURN(model.variants_, Variants::Open(device, {.bytes = *model.bytes_}, options));
  return model;
}

absl::StatusOr<std::shared_ptr<const Model>> OnnxModel::For(
    const std::map<std::string, AnyTensor>& inputs) const {
  onnx::Examples examples;
  for (const auto& [name, input] : inputs) examples[name] = ExampleOf(input);
  return variants_->For(examples);
}

}  // namespace weft
