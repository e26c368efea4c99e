// An ONNX model in memory, for a host that has a graph of its own and hands parts of it to Weft.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"

namespace weft {

class Variants;

// Whether the importer has the op at all. It may still refuse a node for its attributes or inputs.
bool HasOnnxOp(const std::string& domain, const std::string& op_type);

struct ImportVerdict {
  absl::Status status;
  // The failure may go away once a run shows the inputs' ranks, or their values.
  bool needs_inputs = false;
};

// Imports the model, and builds nothing.
ImportVerdict TryImportOnnx(const std::string& bytes, const ImportOptions& options);

// Like OnnxSession, it is built once for each structure of its inputs. Any thread may use it.
class OnnxModel {
 public:
  // Builds the model now, unless its structure depends on its inputs.
  static absl::StatusOr<OnnxModel> Load(const std::shared_ptr<opencl::Device>& device,
                                        std::string bytes, const OnnxOptions& options = {});

  // The model for these inputs. It takes those that have not become constants.
  absl::StatusOr<std::shared_ptr<const Model>> For(
      const std::map<std::string, AnyTensor>& inputs) const;

 private:
  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<Variants> variants_;
};

}  // namespace weft
