// Writes the kernel of one launch.
#pragma once

#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/assembly/kernel_text.h"
#include "weft/compiler/schedules/schedule.h"
#include "weft/program/step_list.h"

namespace weft::compiler {

struct GeneratedKernel {
  // Tasks that differ only in tensors and dynamic dims give the same.
  KernelText text;
  std::vector<Argument> arguments;
  StepList::Step step;  // Lacks its kernel and tensors.
  std::set<Expr> extents;
};

// `launch` is one of the variant's. In a fallback, each image that it reads may be a buffer
// instead.
absl::StatusOr<GeneratedKernel> GenerateKernel(const Task& task, const Variant& variant,
                                               const Launch& launch, bool in_fallback);

}  // namespace weft::compiler
