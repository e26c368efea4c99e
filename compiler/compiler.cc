#include "weft/compiler/compiler.h"

#include <utility>

#include "weft/compiler/assembler.h"
#include "weft/compiler/ordering.h"
#include "weft/ir/passes/passes.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<Program> Compile(const ir::Graph& graph, const CompileOptions& options) {
  if (options.profile.tiles.empty())
    return Invalid("the options have no profile; see BuiltInProfile");
  WEFT_ASSIGN_OR_RETURN(const ir::Graph simple, ir::Simplify(graph));
  const std::vector<compiler::Layout> layouts = compiler::AssignLayouts(simple);
  const compiler::Fusion fusion = compiler::Fuse(simple);

  const compiler::Context context = {simple, options.profile, layouts, fusion.stored};
  compiler::Assembler assembler(context);
  const bool in_place = options.planner == planner::Strategy::kArena;
  for (const compiler::Group& group : OrderGroups(context, fusion.groups, in_place))
    WEFT_RETURN_IF_ERROR(assembler.AddStep(group));
  WEFT_ASSIGN_OR_RETURN(Program program, std::move(assembler).Finish());
  WEFT_ASSIGN_OR_RETURN(
      program.plan, MakePlan({TensorBuffers(program, Program::Role::kActivation), simple.facts()},
                             options.planner));
  return program;
}

}  // namespace weft
