#include "weft/planner/planner.h"

#include <utility>

#include "weft/planner/arena.h"
#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/samples.h"
#include "weft/planner/sharing.h"
#include "weft/planner/tokens.h"
#include "weft/support/status.h"

namespace weft::planner {

absl::StatusOr<Plan> MakePlan(const Problem& problem, Strategy strategy) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(problem.buffers));
  const Facts facts = WithSizeFacts(problem.facts, SizesOf(problem.buffers));
  const bool reuses = strategy != Strategy::kNone;
  WEFT_ASSIGN_OR_RETURN(const Sharing sharing, JoinBuffers(problem.buffers, facts, reuses));
  Plan plan = reuses
                  ? (strategy == Strategy::kArena ? PlanArena : PlanTokens)(sharing.joined, facts)
                  : PlanUnshared(sharing.joined);
  return PlanForEach(std::move(plan), sharing, problem.buffers);
}

absl::StatusOr<int64_t> PeakLiveBytes(const std::vector<Buffer>& buffers, const Bindings& dims) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        EvaluateSizes(buffers, Evaluator(SizesOf(buffers)), dims));
  std::vector<Buffer> concrete = buffers;
  for (size_t i = 0; i < sizes.size(); ++i) {
    concrete[i].size = sizes[i];
    if (!buffers[i].view_of) continue;
    WEFT_ASSIGN_OR_RETURN(concrete[i].view_offset, Evaluate(buffers[i].view_offset, dims));
  }
  WEFT_ASSIGN_OR_RETURN(const Sharing sharing, JoinBuffers(concrete, {}));
  int64_t total = 0;
  for (const auto& [scope, members] : ByScope(sharing.joined)) {
    const std::vector<Buffer> joined = Select(sharing.joined, members);
    total += PeakLive(joined, ConstantSizes(joined));
  }
  return total;
}

}  // namespace weft::planner
