#include "weft/compiler/pipeline.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "weft/compiler/assembly/assembler.h"
#include "weft/compiler/assembly/memory_plan.h"
#include "weft/compiler/assembly/shared_weights.h"
#include "weft/compiler/control/regions.h"
#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/decisions/ordering.h"
#include "weft/compiler/decisions/precision.h"
#include "weft/compiler/decisions/quantised.h"
#include "weft/compiler/rewrites/byte_products.h"
#include "weft/compiler/rewrites/sibling_products.h"
#include "weft/compiler/rewrites/winograd.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/ir/queries.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// `simple` is simplified, and has its rounding.
absl::StatusOr<Program> CompileRegion(ir::Graph simple, const CompileOptions& options,
                                      const Profile& profile, const Tuning& tuning) {
  WEFT_ASSIGN_OR_RETURN(simple, compiler::MultiplyBytesAsFloats(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::MergeSiblingProducts(std::move(simple)));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::UseWinograd(std::move(simple), profile));
  const std::vector<bool> halves = compiler::StoredAsHalves(simple);
  const std::vector<compiler::Layout> layouts =
      compiler::AssignLayouts(simple, int64_t{profile.lanes} * profile.tiles[0].vectors);
  const std::vector<bool> quantised = compiler::FindQuantisedWeights(simple);
  const compiler::Fusion fusion = compiler::Fuse(simple, quantised);
  const compiler::Context context = {simple, profile, layouts, fusion.stored, quantised};
  const std::vector<compiler::Group> groups = OrderGroups(context, fusion.groups);

  compiler::PackedConstants packed;
  const std::vector<int> uses = CountUses(simple);
  const auto assemble = [&](bool textures) -> absl::StatusOr<Program> {
    const compiler::StoragePlan storage = AssignStorage(context, groups, halves, textures);
    // No assembly follows that on buffers, so it lets weights go rather than hold them twice.
    const auto drop_weights = [&](const compiler::Group& group) {
      const ir::Node& anchor = simple[group.anchor()];
      if (!textures && KindOf(anchor.op) == ir::OpKind::kContraction &&
          uses[anchor.operands[1]] == 1)
        ir::GraphAccess::DropValue(simple, anchor.operands[1]);
    };
    WEFT_ASSIGN_OR_RETURN(
        Program program,
        compiler::Assembler(context, storage, tuning, packed).Assemble(drop_weights));
    WEFT_RETURN_IF_ERROR(compiler::PlanMemory(program, simple.facts(), options.planner));
    return program;
  };
  WEFT_ASSIGN_OR_RETURN(Program program,
                        assemble(options.textures.value_or(profile.prefers_textures)));
  if (std::ranges::any_of(program.tensors, &Program::Tensor::is_texture)) {
    WEFT_ASSIGN_OR_RETURN(program.fallback.emplace_back(), assemble(false));
  }
  return program;
}

absl::StatusOr<Program> CompileRegions(ir::Graph graph, const CompileOptions& options,
                                       const Profile& profile, const Tuning& tuning) {
  compiler::Regions split;
  if (graph.has_control()) {
    WEFT_ASSIGN_OR_RETURN(split, compiler::SplitIntoRegions(graph));
    graph = {};
  } else {
    split.graphs.push_back(std::move(graph));
  }
  for (ir::Graph& region : split.graphs) {
    WEFT_ASSIGN_OR_RETURN(region, ir::SimplifyOwned(std::move(region)));
  }
  Program& program = split.program;
  compiler::AnalyseRounding(split.graphs, program, options.fp16, options.keep_fp32);
  for (ir::Graph& region : split.graphs) {
    WEFT_ASSIGN_OR_RETURN(program.regions.emplace_back(),
                          CompileRegion(std::move(region), options, profile, tuning));
  }
  if (program.control.empty()) return std::move(program.regions[0]);
  program.target = profile.name;
  WEFT_RETURN_IF_ERROR(compiler::PlanMemory(program, {}, options.planner));
  compiler::ShareWeights(program.regions);
  return std::move(program);
}

void NoticeUnusedTuning(Tuning tuning, const Program& program, const CompileOptions& options) {
  tuning.kernels.erase(Tuning::kEveryKernel);
  for (const Program& part : PartsOf(program)) {
    for (const Program::Step& step : part.steps) tuning.kernels.erase(step.tuning_key);
    for (const Program& fallback : part.fallback) {
      for (const Program::Step& step : fallback.steps) tuning.kernels.erase(step.tuning_key);
    }
  }
  if (tuning.kernels.empty()) return;
  const size_t others = tuning.kernels.size() - 1;
  const std::string notice =
      absl::StrCat("the tuning's line for ", Quote(tuning.kernels.begin()->first),
                   " matches no kernel of this model, and is ignored",
                   others > 0 ? absl::StrCat(", as are ", others, " more") : "");
  if (options.on_notice) {
    options.on_notice(notice);
  } else {
    std::cerr << "weft: note: " << notice << "\n";
  }
}

}  // namespace

absl::StatusOr<Profile> ProfileFor(const CompileOptions& options) {
  if (options.target == "cpu") return CpuProfile(options.cpu_lanes);
  return BuiltInProfile(options.target == "auto" ? "gpu" : options.target);
}

absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Profile profile, ProfileFor(options));
  return Compile(std::move(graph), options, profile);
}

absl::StatusOr<Program> Compile(ir::Graph graph, const CompileOptions& options,
                                const Profile& profile) {
  WEFT_ASSIGN_OR_RETURN(const Tuning tuning, options.tuning.empty() ? Tuning{profile.name}
                                                                    : ParseTuning(options.tuning));
  if (tuning.target != profile.name)
    return Invalid("the tuning is for the target ", Quote(tuning.target), ", not ", profile.name);
  if (options.fp16) WEFT_RETURN_IF_ERROR(compiler::CheckPatterns(graph, options.keep_fp32));
  WEFT_ASSIGN_OR_RETURN(Program program,
                        CompileRegions(std::move(graph), options, profile, tuning));
  NoticeUnusedTuning(tuning, program, options);
  return program;
}

}  // namespace weft
