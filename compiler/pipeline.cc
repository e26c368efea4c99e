#include "weft/compiler/pipeline.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/assembler.h"
#include "weft/compiler/ordering.h"
#include "weft/compiler/precision.h"
#include "weft/compiler/quantised.h"
#include "weft/compiler/regions.h"
#include "weft/compiler/sibling_products.h"
#include "weft/compiler/winograd.h"
#include "weft/ir/passes/passes.h"
#include "weft/planner/images.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

absl::Status PlanMemory(Program& program, const Facts& facts, planner::Strategy strategy) {
  WEFT_ASSIGN_OR_RETURN(program.plan, MakePlan({ArenaBuffers(program), facts}, strategy));
  const std::vector<planner::Buffer> lives = TensorBuffers(program);
  std::vector<planner::Image> images;
  std::vector<Program::Tensor*> textures;
  for (size_t i = 0; i < lives.size(); ++i) {
    Program::Tensor& tensor = program.tensors[i];
    if (tensor.role != Program::Role::kActivation || !tensor.is_texture()) continue;
    const int scope = strategy == planner::Strategy::kNone ? static_cast<int>(i) : 0;
    images.push_back({tensor.name, tensor.height, tensor.width, lives[i].first_use,
                      lives[i].last_use, scope, lives[i].dtype});
    textures.push_back(&tensor);
  }
  WEFT_ASSIGN_OR_RETURN(const planner::ImagePlan plan, PlanImages(images, facts));
  for (const planner::Image& image : plan.allocations)
    program.images.push_back({static_cast<DType>(image.dtype), image.height, image.width});
  for (size_t i = 0; i < textures.size(); ++i) textures[i]->image = plan.allocation_of[i];
  return absl::OkStatus();
}

std::vector<int> CountUses(const ir::Graph& graph) {
  std::vector<int> uses(graph.size(), 0);
  for (const ir::Node& node : graph.nodes()) {
    for (const ir::NodeId operand : node.operands) ++uses[operand];
  }
  for (const ir::Output& output : graph.outputs()) ++uses[output.node];
  return uses;
}

absl::StatusOr<Program> CompileRegion(const ir::Graph& graph, const CompileOptions& options,
                                      const Profile& profile, const Tuning& tuning) {
  WEFT_ASSIGN_OR_RETURN(ir::Graph simple, ir::Simplify(graph));
  WEFT_ASSIGN_OR_RETURN(simple, compiler::MultiplyBytesAsFloats(std::move(simple)));
  // A merged product has one precision.
  if (options.keep_fp32.empty()) {
    WEFT_ASSIGN_OR_RETURN(simple, compiler::MergeSiblingProducts(std::move(simple)));
  }
  WEFT_ASSIGN_OR_RETURN(simple, compiler::UseWinograd(std::move(simple), profile, options.fp16));
  const std::vector<bool> halves = options.fp16 ? compiler::ChooseHalves(simple, options.keep_fp32)
                                                : std::vector<bool>(simple.size(), false);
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
        simple.DropValue(anchor.operands[1]);
    };
    WEFT_ASSIGN_OR_RETURN(
        Program program,
        compiler::Assembler(context, storage, tuning, packed).Assemble(drop_weights));
    WEFT_RETURN_IF_ERROR(PlanMemory(program, simple.facts(), options.planner));
    return program;
  };
  WEFT_ASSIGN_OR_RETURN(Program program,
                        assemble(options.textures.value_or(profile.prefers_textures)));
  if (std::ranges::any_of(program.tensors, &Program::Tensor::is_texture)) {
    WEFT_ASSIGN_OR_RETURN(program.fallback.emplace_back(), assemble(false));
  }
  return program;
}

}  // namespace

absl::StatusOr<Profile> ProfileFor(const CompileOptions& options) {
  if (options.target == "cpu") return CpuProfile(options.cpu_lanes);
  return BuiltInProfile(options.target == "auto" ? "gpu" : options.target);
}

absl::StatusOr<Program> Compile(const ir::Graph& graph, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Profile profile, ProfileFor(options));
  return Compile(graph, options, profile);
}

absl::StatusOr<Program> Compile(const ir::Graph& graph, const CompileOptions& options,
                                const Profile& profile) {
  WEFT_ASSIGN_OR_RETURN(const Tuning tuning, options.tuning.empty() ? Tuning{profile.name}
                                                                    : ParseTuning(options.tuning));
  if (tuning.target != profile.name)
    return Invalid("the tuning is for the target ", Quote(tuning.target), ", not ", profile.name);
  if (options.fp16) WEFT_RETURN_IF_ERROR(compiler::CheckPatterns(graph, options.keep_fp32));
  if (!graph.has_control()) return CompileRegion(graph, options, profile, tuning);

  WEFT_ASSIGN_OR_RETURN(compiler::Regions split, compiler::SplitIntoRegions(graph));
  Program& program = split.program;
  program.target = profile.name;
  WEFT_RETURN_IF_ERROR(PlanMemory(program, {}, options.planner));
  for (const ir::Graph& region : split.graphs) {
    WEFT_ASSIGN_OR_RETURN(program.regions.emplace_back(),
                          CompileRegion(region, options, profile, tuning));
  }
  compiler::ShareWeights(program.regions);
  return std::move(program);
}

}  // namespace weft
