// Sessions that time their kernels, or that show faults in a memory plan.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/program/program.h"
#include "weft/runtime/session.h"

namespace weft {

struct Diagnostics {
  bool profile = false;  // Times each kernel on the device.
  // Fills activation memory with NaN whenever it holds no live tensor, so that a wrong plan or a
  // read of stale memory shows in the results.
  bool poison = false;
};

struct RunStats {
  // Summed over its launches.
  struct Step {
    const StepList::Step* step = nullptr;
    std::string kernel;
    double milliseconds = 0;
    int64_t flops = 0;
    int64_t bytes = 0;  // Of its tensors, whole.
  };

  int64_t kernel_launches = 0;
  std::vector<Step> steps;  // When profiling: those that had work, in the order of first launch.
};

absl::StatusOr<Session> CreateSession(std::shared_ptr<const Model> model, Diagnostics diagnostics);
const RunStats& LastRun(const Session& session);

}  // namespace weft
