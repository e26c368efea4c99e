// Writes the kernel for one fused group.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/codegen/emitter.h"
#include "weft/program/program.h"

namespace weft::compiler {

struct GeneratedKernel {
  std::string schedule;  // "matmul"
  // From the parameter list on. Groups that differ only in tensors and dynamic dims give the same.
  std::string definition;
  std::map<std::string, std::string> functions;  // For the prelude, by name.
  std::vector<Argument> arguments;
  StepList::Step step;  // Lacks its kernel and tensors.
  std::set<Expr> extents;
  bool uses_fp64 = false;
};

// 1 at the dims where the group's variant for few rows should run, and 0 at the others.
Expr HasFewRows(const Context& context, const Group& group);

// "matmul f32[?, 384] f32[384, 1536]"
std::string TuningKey(const ir::Graph& graph, const Group& group);

absl::StatusOr<GeneratedKernel> GenerateKernel(const Context& context, const Group& group);

}  // namespace weft::compiler
