// A compiled model. It is plain data, and needs no device.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "weft/program/control.h"
#include "weft/program/kernel_table.h"
#include "weft/program/step_list.h"

namespace weft {

// A part of a model with no control flow.
struct Region {
  StepList main;
  // If `main` has textures: the same with every activation in a buffer, for where an image would
  // not fit. Its weights may be textures too, unless it is built with kTexelsInBuffers.
  std::optional<StepList> fallback;
};

struct Program {
  // An input or an output.
  struct Port {
    std::string name;
    DType dtype = DType::kF32;
    std::vector<Expr> shape;  // An input's dims are symbols, or expressions over earlier ones.
    bool is_symbol = false;   // An int64 scalar input, which is the value of the symbol `name`.
  };

  // A tensor that a session keeps from one run to the next.
  struct State {
    Port port;
    std::vector<Expr> start;  // Its dims before the first run, over those of that run's inputs.
    // If it grows in place: the axis, whose dim in the port is its capacity; the symbol of the
    // length that is in use; and that length after the run.
    int axis = -1;
    std::string length;
    Expr next_length;
  };

  std::string target;      // The name of the profile.
  int flush_interval = 0;  // Launches between flushes of the queue, or 0 for none.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  KernelTable kernels;
  // Without control there is one, which has the program's inputs and outputs. With it, a region
  // uses any symbol that has a value when it runs.
  std::vector<Region> regions;
  std::optional<Control> control;
  // The one region, or the control, takes these after the inputs and gives them after the outputs.
  std::vector<State> states;
  // Runs once, at load, and gives the weights that are computed. It has no inputs and no dims.
  std::optional<StepList> setup;
  // Whether kernels need an input aligned only to its elements.
  bool unaligned_inputs = false;
};

// Checks that every index refers to something, and that sizes agree.
absl::Status Validate(const Program& program);

// Those of its regions, less their fallbacks, and its setup.
std::vector<const StepList*> MainLists(const Program& program);
// Those that its regions launch, with or without their fallbacks.
std::set<int> KernelsOf(const Program& program, bool fallbacks);
// The OpenCL C of a program, less what only fallbacks need.
std::string SourceOf(const Program& program);

// What must hold of the inputs' dims.
const std::vector<Check>& ChecksOf(const Program& program);
// The names of the symbols that the inputs bind, in the order that they appear.
std::vector<std::string> DimNames(const Program& program);
std::set<std::string> StateLengths(const Program& program);
// `dims`, with those of the state before a first run.
Bindings WithFreshState(const Program& program, Bindings dims);
// The rows that a state's memory has, for `length` of them.
int64_t CapacityFor(int64_t length);
// Fails unless `dims` gives exactly those, and the program's checks hold.
absl::Status CheckDims(const Program& program, const Bindings& dims);

}  // namespace weft
