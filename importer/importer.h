// Reads ONNX models and tensors.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft {

struct ImportOptions {
  // Ranges of named dims. They are checked at run time; a dim with one value becomes static.
  std::map<std::string, Range> bounds;
  // Values of inputs, which then stop being inputs.
  NamedTensors constants;
  // Is asked for an input, by its name and its position, if its value decides the structure of the
  // graph, as a list of axes does. With an answer, that input becomes a constant too.
  std::function<std::optional<HostTensor>(const std::string& name, int position)> specialise;
  // For the random ops that have no seed of their own, so that each session draws the same numbers.
  std::optional<float> seed;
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
