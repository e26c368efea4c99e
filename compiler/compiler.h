// Compiles a graph to a .weft file, once for all shapes. It needs no device.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/planner/planner.h"

namespace weft {

struct CompileOptions {
  // "cpu", "gpu", "adreno" or "mali". Any of them is right on any device; the choice decides only
  // the speed. "auto" is what suits the device where one is known, and else "gpu".
  std::string target = "auto";
  int cpu_lanes = 8;  // The floats in a vector register, for the target "cpu".
  planner::Strategy planner = planner::Strategy::kArena;
  // Whether float tensors are textures where they can be; by default, as the target prefers.
  std::optional<bool> textures;
  // Stores float32 weights and activations as halves, but for the layers that match a pattern.
  bool fp16 = false;
  std::vector<std::string> keep_fp32;
  std::string tuning;  // The text that `weft tune` wrote, if any.
  // Of the GPU that is to run it, where they are known. ChooseTarget sets them.
  int64_t compute_units = 0;
  int64_t max_work_group_size = 0;
  int64_t local_memory = 0;  // In bytes.
  int64_t max_image_side = 0;
  // Is told of what is no error but may be a mistake, such as a tuning for kernels that the model
  // lacks. By default that goes to standard error.
  std::function<void(const std::string& notice)> on_notice;

  // From inputs to the outputs that are their next values. A session keeps them on the device, and
  // they leave the model's inputs and outputs.
  std::map<std::string, std::string> state;
  // Adds the usual pairs: `past_key_values.*` and `past.*` with `present.*`.
  bool auto_state = false;
  // Outputs that have only the last index of axis 1. The others are not computed.
  std::vector<std::string> last_position;
  // Outputs that become the position of their greatest element along the last axis.
  std::vector<std::string> argmax;
  // Keeps activations float, where the model allows them to be rounded to bytes.
  bool float_activations = false;
};

// The same graph and options always give the same bytes. A file is written whole or not at all.
absl::Status CompileToFile(const ir::Graph& graph, const CompileOptions& options,
                           const std::string& path);
absl::StatusOr<std::string> CompileToBytes(const ir::Graph& graph, const CompileOptions& options);

}  // namespace weft
