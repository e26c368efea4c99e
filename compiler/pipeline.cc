#include "weft/compiler/pipeline.h"

#include <algorithm>
#include <set>
#include <utility>

#include "weft/compiler/assembly/assembler.h"
#include "weft/compiler/assembly/fallback.h"
#include "weft/compiler/assembly/memory_plan.h"
#include "weft/compiler/assembly/shared_weights.h"
#include "weft/compiler/control/regions.h"
#include "weft/compiler/control/setup.h"
#include "weft/compiler/decisions/bands.h"
#include "weft/compiler/decisions/constants.h"
#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/decisions/ordering.h"
#include "weft/compiler/decisions/precision.h"
#include "weft/compiler/decisions/quantised.h"
#include "weft/compiler/decisions/trip_plan.h"
#include "weft/compiler/rewrites/byte_products.h"
#include "weft/compiler/rewrites/channels_last.h"
#include "weft/compiler/rewrites/last_position.h"
#include "weft/compiler/rewrites/separate_windows.h"
#include "weft/compiler/rewrites/sibling_products.h"
#include "weft/compiler/rewrites/state.h"
#include "weft/compiler/rewrites/tied_tables.h"
#include "weft/compiler/rewrites/winograd.h"
#include "weft/compiler/rewrites/word_weights.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/queries.h"
#include "weft/support/notice.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// How each group's schedule reads and writes. A tied table takes the layout that its product wants,
// in a buffer, so that the gather reads the same copy.
std::vector<compiler::AccessPattern> AccessPatterns(const compiler::Context& context,
                                                    const std::vector<compiler::Group>& groups,
                                                    compiler::Scheduler scheduler,
                                                    std::vector<compiler::Layout>& layouts) {
  const std::set<ir::NodeId> tied = compiler::TiedTables(context.graph);
  std::vector<compiler::AccessPattern> patterns;
  for (const compiler::Group& group : groups) {
    compiler::Schedule schedule = scheduler({context, group});
    for (const compiler::Variant& variant : schedule.variants) {
      for (const auto& [id, weights] : variant.tensors.weights) {
        if (!tied.contains(id) || !schedule.access.weights) continue;
        layouts[id] = weights.layout;
        schedule.access.weights->can_be_texture = false;
      }
    }
    patterns.push_back(schedule.access);
  }
  return patterns;
}

// `simple` is simplified, and has its rounding.
absl::StatusOr<Region> CompileRegion(ir::Graph simple, const CompileOptions& options,
                                     const Profile& profile, const Tuning& tuning,
                                     compiler::Scheduler scheduler, compiler::KernelSet& kernels) {
  WEFT_ASSIGN_OR_RETURN(
      simple, compiler::PackWeightsInWords(std::move(simple), !options.float_activations));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::MultiplyBytesAsFloats(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::MergeSiblingProducts(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::SeparateWindows(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::UseWinograd(std::move(simple), profile));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::ShareTiedTables(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::CopyInputsChannelsLast(std::move(simple), profile));
  const std::vector<bool> halves = compiler::StoredAsHalves(simple);
  std::vector<compiler::Layout> layouts = compiler::AssignLayouts(
      simple, compiler::QuantisedPanel(profile), profile.blocks_for_cache());
  const std::vector<bool> quantised = compiler::FindQuantisedWeights(simple);
  compiler::Fusion fusion = compiler::Fuse(simple, quantised);
  compiler::WorkInBands(simple, profile, fusion.groups);
  const compiler::Context context = {simple, profile, layouts, fusion.stored, quantised};
  const std::vector<compiler::Group> groups = OrderGroups(context, fusion.groups);

  const std::vector<compiler::AccessPattern> patterns =
      AccessPatterns(context, groups, scheduler, layouts);
  compiler::PackedConstants packed;
  const std::vector<int> uses = CountUses(simple);
  const auto assemble = [&](const compiler::StoragePlan& storage,
                            bool is_last) -> absl::StatusOr<StepList> {
    // The last assembly lets weights go rather than hold them twice.
    const auto drop_weights = [&](const compiler::Group& group) {
      const ir::Node& anchor = simple[group.anchor()];
      if (is_last && KindOf(anchor.op) == ir::OpKind::kContraction && uses[anchor.operands[1]] == 1)
        ir::GraphAccess::DropValue(simple, anchor.operands[1]);
    };
    WEFT_ASSIGN_OR_RETURN(StepList list,
                          compiler::Assembler(context, storage, tuning, packed, kernels)
                              .Assemble(scheduler, drop_weights));
    WEFT_RETURN_IF_ERROR(compiler::PlanMemory(list, simple.facts(), options.planner));
    return list;
  };
  Region region;
  const bool textures = options.textures.value_or(profile.prefers_textures);
  WEFT_ASSIGN_OR_RETURN(const compiler::StoragePlan storage,
                        AssignStorage(context, groups, patterns, halves, textures));
  WEFT_ASSIGN_OR_RETURN(region.main, assemble(storage, /*is_last=*/!textures));
  if (std::ranges::any_of(region.main.tensors, &StepList::Tensor::is_texture)) {
    WEFT_ASSIGN_OR_RETURN(compiler::StoragePlan on_buffers,
                          AssignStorage(context, groups, patterns, halves, /*textures=*/false));
    WEFT_ASSIGN_OR_RETURN(
        region.fallback,
        assemble(FallbackStorage(simple, storage, std::move(on_buffers)), /*is_last=*/true));
  }
  return region;
}

// A region that makes many trips of a loop is one kernel, over buffers of floats.
absl::StatusOr<Region> CompileTrips(const ir::Graph& body, const ir::Trips& trips,
                                    const CompileOptions& options, const Profile& profile,
                                    const Tuning& tuning, compiler::KernelSet& kernels) {
  const std::optional<compiler::TripPlan> plan = compiler::PlanTrips(body, trips, profile);
  if (!plan) return absl::InternalError("a loop has lost its plan");
  std::vector<compiler::Layout> layouts;
  for (const ir::Node& node : plan->graph.nodes())
    layouts.push_back(compiler::Layout::RowMajor(node.type.rank()));
  const std::vector<bool> quantised = compiler::FindQuantisedWeights(plan->graph);
  const compiler::Context context = {plan->graph, profile, layouts, plan->stored, quantised};
  const compiler::StoragePlan storage = {{plan->group}};
  compiler::PackedConstants packed;
  WEFT_ASSIGN_OR_RETURN(StepList list,
                        compiler::Assembler(context, storage, tuning, packed, kernels)
                            .Assemble(compiler::ChooseSchedule, [](const compiler::Group&) {}));
  WEFT_RETURN_IF_ERROR(compiler::PlanMemory(list, body.facts(), options.planner));
  return Region{std::move(list)};
}

// Applies the options that change the model's inputs and outputs.
absl::StatusOr<std::vector<Program::State>> ChangePorts(ir::Graph& graph,
                                                        const CompileOptions& options) {
  if (!options.last_position.empty() || !options.argmax.empty()) {
    WEFT_ASSIGN_OR_RETURN(graph,
                          compiler::NarrowOutputs(graph, options.last_position, options.argmax));
  }
  WEFT_ASSIGN_OR_RETURN(const compiler::StatePairs pairs,
                        StatePairsOf(graph.inputs(), graph.outputs(), options));
  if (pairs.empty()) return std::vector<Program::State>();
  WEFT_ASSIGN_OR_RETURN(compiler::Stateful stateful, compiler::KeepState(graph, pairs));
  graph = std::move(stateful.graph);
  return stateful.states;
}

absl::StatusOr<Program> CompileRegions(ir::Graph graph, const CompileOptions& options,
                                       const Profile& profile, const Tuning& tuning,
                                       compiler::Scheduler scheduler) {
  Program program = {profile.name, profile.flush_interval};
  program.unaligned_inputs = profile.unaligned_inputs;
  WEFT_ASSIGN_OR_RETURN(program.states, ChangePorts(graph, options));
  for (const auto& [name, declared, id, is_symbol] : graph.inputs())
    program.inputs.push_back({name, declared.dtype, declared.shape, is_symbol});
  program.inputs.resize(program.inputs.size() - program.states.size());
  const auto describe_outputs = [&](const ir::Graph& whole) {
    for (const auto& [name, id] : whole.outputs())
      program.outputs.push_back({name, whole[id].type.dtype, whole[id].type.shape});
    program.outputs.resize(program.outputs.size() - program.states.size());
  };
  compiler::Regions split;
  if (graph.has_control()) {
    const auto judge = [&](const ir::Graph& body, const ir::Trips& trips) {
      const std::optional<compiler::TripPlan> plan = compiler::PlanTrips(body, trips, profile);
      return plan ? compiler::TripsAtOnce{plan->suits, plan->most_trips} : compiler::TripsAtOnce();
    };
    WEFT_ASSIGN_OR_RETURN(split, compiler::SplitIntoRegions(graph, StateLengths(program), judge));
    program.control = split.control;
    describe_outputs(std::exchange(graph, {}));
  } else {
    split.graphs.push_back(std::move(graph));
  }
  for (size_t i = 0; i < split.graphs.size(); ++i) {
    if (split.trips.contains(i)) continue;
    WEFT_ASSIGN_OR_RETURN(split.graphs[i], ir::SimplifyOwned(std::move(split.graphs[i])));
  }
  // Simplifying restates the shapes under all that is known of the dims.
  if (!program.control) describe_outputs(split.graphs[0]);
  compiler::AnalyseRounding(split.graphs, split.control, options.fp16, options.keep_fp32);
  compiler::KernelSet kernels(profile.lockstep);
  ir::Graph setup;
  for (size_t i = 0; i < split.graphs.size(); ++i) {
    ir::Graph part = std::move(split.graphs[i]);
    Region& region = program.regions.emplace_back();
    if (split.trips.contains(i)) {
      WEFT_ASSIGN_OR_RETURN(region,
                            CompileTrips(part, split.trips[i], options, profile, tuning, kernels));
      continue;
    }
    const auto first = static_cast<int>(setup.outputs().size());
    const std::vector<ir::NodeId> constants = compiler::CostlyConstants(part);
    if (!constants.empty()) {
      WEFT_ASSIGN_OR_RETURN(part, compiler::MoveToSetup(part, constants, setup));
    }
    WEFT_ASSIGN_OR_RETURN(
        region, CompileRegion(std::move(part), options, profile, tuning, scheduler, kernels));
    compiler::TakeFromSetup(region, first, static_cast<int>(constants.size()));
  }
  const bool has_setup = !setup.outputs().empty();
  if (has_setup) {
    CompileOptions on_buffers = options;
    on_buffers.textures = false;
    WEFT_ASSIGN_OR_RETURN(setup, ir::EliminateCommonSubexpressions(setup));
    WEFT_ASSIGN_OR_RETURN(
        program.regions.emplace_back(),
        CompileRegion(std::move(setup), on_buffers, profile, tuning, scheduler, kernels));
  }
  program.kernels = std::move(kernels).Finish(program.regions);
  if (has_setup) {
    program.setup = std::move(program.regions.back().main);
    program.regions.pop_back();
  }
  if (program.control) compiler::ShareWeights(program.regions);
  return program;
}

void NoticeUnusedTuning(Tuning tuning, const Program& program, const CompileOptions& options) {
  tuning.kernels.erase(Tuning::kEveryKernel);
  // A fallback has no kind of kernel that its region lacks.
  for (const Region& region : program.regions) {
    for (const StepList::Step& step : region.main.steps) tuning.kernels.erase(step.tuning_key);
  }
  if (tuning.kernels.empty()) return;
  const size_t others = tuning.kernels.size() - 1;
  const std::string notice =
      absl::StrCat("the tuning's line for ", Quote(tuning.kernels.begin()->first),
                   " matches no kernel of this model, and is ignored",
                   others > 0 ? absl::StrCat(", as are ", others, " more") : "");
  Notify(options.on_notice, notice);
}

}  // namespace

absl::StatusOr<Profile> ProfileFor(const CompileOptions& options) {
  if (options.target == "cpu") return CpuProfile(options.cpu_lanes);
  WEFT_ASSIGN_OR_RETURN(const Profile profile,
                        BuiltInProfile(options.target == "auto" ? "gpu" : options.target));
  return FitTo(profile, {options.compute_units, options.max_work_group_size, options.local_memory,
                         options.max_image_side});
}

absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Profile profile, ProfileFor(options));
  return Compile(std::move(graph), options, profile);
}

absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options,
                                const Profile& profile, compiler::Scheduler scheduler) {
  WEFT_ASSIGN_OR_RETURN(const Tuning tuning, options.tuning.empty() ? Tuning{profile.name}
                                                                    : ParseTuning(options.tuning));
  if (tuning.target != profile.name)
    return Invalid("the tuning is for the target ", Quote(tuning.target), ", not ", profile.name);
  if (options.fp16) WEFT_RETURN_IF_ERROR(compiler::CheckPatterns(graph, options.keep_fp32));
  WEFT_ASSIGN_OR_RETURN(Program program,
                        CompileRegions(std::move(graph), options, profile, tuning, scheduler));
  NoticeUnusedTuning(tuning, program, options);
  return program;
}

}  // namespace weft
