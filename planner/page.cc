#include "weft/planner/page.h"

#include <set>
#include <utility>

#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/drawing.h"
#include "weft/planner/pieces.h"
#include "weft/planner/samples.h"
#include "weft/planner/sharing.h"
#include "weft/planner/strategy_names.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {

absl::StatusOr<std::string> PlanPage(const Problem& problem, const std::string& title,
                                     const Bindings& dims) {
  Drawing::Scene scene = {.buffers = problem.buffers};
  for (const auto& [name, strategy] : kStrategies) {
    WEFT_ASSIGN_OR_RETURN(Plan plan, MakePlan(problem, strategy));
    scene.plans.emplace_back(name, std::move(plan));
  }
  std::set<std::string> names;
  for (const Buffer& buffer : problem.buffers) {
    buffer.size.CollectSymbols(names);
    buffer.view_offset.CollectSymbols(names);
  }
  // A fact may have put another dim in the place of one.
  for (const std::string& name : std::vector(names.begin(), names.end()))
    problem.facts.Simplify(Expr::Symbol(name)).CollectSymbols(names);
  for (const auto& [name, value] : dims) {
    if (!names.contains(name)) return Invalid("no buffer has the dim ", Quote(name));
  }
  WEFT_ASSIGN_OR_RETURN(
      Sharing sharing,
      JoinBuffers(problem.buffers, WithSizeFacts(problem.facts, SizesOf(problem.buffers))));
  scene.held = std::move(sharing.joined);
  return ToHtml({title, {names.begin(), names.end()}, problem.facts, dims, {std::move(scene)}});
}

absl::StatusOr<std::string> PlacementPage(const std::vector<Buffer>& buffers,
                                          const Placement& placement, const std::string& title,
                                          const std::vector<Constraint>& constraints) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        EvaluateSizes(buffers, Evaluator(SizesOf(buffers)), {}));
  if (placement.offsets.size() != buffers.size() || placement.heights.size() != 1)
    return Invalid("the placement is not one of these buffers in one scope");
  if (!constraints.empty() && constraints.size() != buffers.size())
    return Invalid("there is not one constraint for each buffer");
  for (size_t i = 0; i < constraints.size(); ++i)
    WEFT_RETURN_IF_ERROR(CheckConstraint(buffers[i], constraints[i]));

  // A placement is a plan of one block.
  Drawing::Scene scene;
  Plan plan = PlanUnshared({{"", placement.total()}});
  for (const Piece& piece : CutIntoPieces(buffers, sizes, constraints)) {
    scene.buffers.push_back(
        {buffers[piece.buffer].name, piece.end - piece.begin, piece.first_use, piece.last_use});
    plan.offset_in_block.push_back(Expr(placement.offsets[piece.buffer]) + piece.begin);
  }
  plan.block_of.assign(scene.buffers.size(), 0);
  scene.plans.emplace_back("packed", std::move(plan));
  WEFT_ASSIGN_OR_RETURN(const Sharing sharing, JoinBuffers(buffers, {}));
  scene.held = constraints.empty() ? sharing.joined : scene.buffers;
  return ToHtml({.title = title, .scenes = {std::move(scene)}});
}

}  // namespace weft::planner
