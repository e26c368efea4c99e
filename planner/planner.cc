#include "weft/planner/planner.h"

#include "weft/planner/arena.h"
#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/samples.h"
#include "weft/planner/tokens.h"
#include "weft/support/status.h"

namespace weft::planner {

absl::StatusOr<Plan> MakePlan(const Problem& problem, Strategy strategy) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(problem.buffers));
  if (strategy == Strategy::kNone) return PlanUnshared(problem.buffers);
  const Facts facts = WithSizeFacts(problem.facts, SizesOf(problem.buffers));
  return (strategy == Strategy::kArena ? PlanArena : PlanTokens)(problem.buffers, facts);
}

absl::StatusOr<int64_t> PeakLiveBytes(const std::vector<Buffer>& buffers, const Bindings& dims) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        EvaluateSizes(buffers, Evaluator(SizesOf(buffers)), dims));
  int64_t total = 0;
  for (const auto& [scope, members] : ByScope(buffers))
    total += PeakLive(Select(buffers, members), Select(sizes, members));
  return total;
}

}  // namespace weft::planner
