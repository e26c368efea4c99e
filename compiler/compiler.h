// Compiles a graph to a program, once for all shapes. It needs no device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/profile.h"
#include "weft/compiler/tuning.h"
#include "weft/ir/graph.h"
#include "weft/planner/planner.h"
#include "weft/program/program.h"

namespace weft {

struct CompileOptions {
  Profile profile;
  planner::Strategy planner = planner::Strategy::kArena;
  // Whether float tensors are textures where they can be; by default, as the profile prefers.
  std::optional<bool> textures;
  // Stores float32 weights and activations as halves, but for the layers that match a pattern.
  bool fp16 = false;
  std::vector<std::string> keep_fp32;
  Tuning tuning;
};

// The same graph and options always give the same program.
absl::StatusOr<Program> Compile(const ir::Graph& graph, const CompileOptions& options);

}  // namespace weft
