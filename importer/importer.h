// Reads ONNX models and tensors.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft {

struct ImportOptions {
  // Ranges of named dims. They are checked at run time; a dim with one value becomes static.
  std::map<std::string, Range> bounds;
  // Values of inputs, which then stop being inputs.
  NamedTensors constants;
  // Of inputs that declare none.
  std::map<std::string, int> ranks;
  // Names of dims that the model uses for several sizes. Each use becomes a dim of its own.
  std::set<std::string> split_dims;
  // They are checked at run time, and settle ranks that depend on dims.
  std::vector<Condition> assumptions;
  // For the random ops that have no seed of their own, so that each session draws the same numbers.
  std::optional<float> seed;
  // Is told of what is no error but may be a mistake. By default that goes to standard error.
  std::function<void(const std::string& notice)> on_notice;
};

// Takes opsets from 7 on. A dim without a name or a size becomes the symbol "<input>_<axis>".
// External data is read from the model's folder. Errors start with `path`.
absl::StatusOr<ir::Graph> ImportOnnxFile(const std::string& path,
                                         const ImportOptions& options = {});

// For a model in memory. With no `folder`, it may have no external data.
absl::StatusOr<ir::Graph> ImportOnnx(absl::string_view bytes, const ImportOptions& options = {},
                                     const std::string& folder = "");

// Reads a .npy file or a serialised ONNX tensor, whichever the file holds.
absl::StatusOr<HostTensor> ReadTensorFile(const std::string& path);

}  // namespace weft
