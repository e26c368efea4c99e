// The stages from a graph to a program, in order.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/compiler.h"
#include "weft/compiler/rewrites/state.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/target/profile.h"
#include "weft/compiler/target/tuning.h"
#include "weft/program/program.h"

namespace weft {

absl::StatusOr<Profile> ProfileFor(const CompileOptions& options);

// The pairs that the options make of a model's ports, which are anything with a `name`.
template <typename Inputs, typename Outputs>
absl::StatusOr<compiler::StatePairs> StatePairsOf(const Inputs& inputs, const Outputs& outputs,
                                                  const CompileOptions& options) {
  const auto names = [](const auto& ports) {
    std::vector<std::string> all;
    for (const auto& port : ports) all.push_back(port.name);
    return all;
  };
  return compiler::FindStatePairs(names(inputs), names(outputs), options.state, options.auto_state);
}

// The same graph and options always give the same program. If the graph is moved in, its weights
// are let go as they are packed.
absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options);
// With `profile` in place of the target's, and `scheduler` choosing how each group is computed.
absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options,
                                const Profile& profile,
                                compiler::Scheduler scheduler = compiler::ChooseSchedule);

}  // namespace weft
