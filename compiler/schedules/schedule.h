// How a group is computed. A schedule decides that as plain data, from the task alone; only then is
// each launch asked to write its kernel.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/compiler/codegen/emitter.h"
#include "weft/compiler/decisions/access_pattern.h"

namespace weft::compiler {

struct Launch {
  std::string name;  // Its kernel's name starts with this.
  Grid grid;
  Expr flops;  // The arithmetic operations, as a graph expression. Only reports and pacing use it.
  // Writes the kernel's body. It outlives the function that made it, so it captures by value.
  std::function<void(Emitter&)> write;
  // The temporary that it writes. Otherwise it writes the group's root.
  std::optional<int> output;
  // How many tensors it writes: that one, and the first others that it asks the emitter for.
  int written = 1;
  // A graph expression. The kernel is launched that many times, and `code.Band()` counts them.
  std::optional<Expr> repeats;
};

// One way to compute the group.
struct Variant {
  std::vector<Launch> launches;  // In order.
  ScheduleTensors tensors;
  // A graph expression that is 1 at the dims where this variant runs, and 0 at the others.
  Expr runs = 1;
};

struct Schedule {
  std::vector<Variant> variants;  // At any dims, exactly one runs.
  // It must not depend on how the task's tensors are stored, since that is chosen from it.
  AccessPattern access;
};

using Scheduler = Schedule (*)(const Task&);

inline Schedule OneLaunch(Launch launch, int lane_axis) {
  return {{{{std::move(launch)}}}, {lane_axis}};
}

// 1 where `count` is at most `most`, and else 0.
inline Expr IsAtMost(const Task& task, const Expr& count, int64_t most) {
  return task.graph().facts().Simplify(Min(Max(most + 1 - count, 0), 1));
}

}  // namespace weft::compiler
