// Compiles a graph to a program, once for all shapes. It needs no device.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/profile.h"
#include "weft/ir/graph.h"
#include "weft/planner/planner.h"
#include "weft/program/program.h"

namespace weft {

struct CompileOptions {
  Profile profile;
  // Kernels work in place only with the arena.
  planner::Strategy planner = planner::Strategy::kArena;
};

// The same graph and options always give the same program.
absl::StatusOr<Program> Compile(const ir::Graph& graph, const CompileOptions& options);

}  // namespace weft
