#include "weft/planner/planner.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "weft/planner/tokens.h"
#include "weft/support/status.h"

namespace weft::planner {

absl::StatusOr<Plan> MakePlan(const Problem& problem, Strategy strategy) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(problem.buffers));
  if (strategy == Strategy::kNone) return PlanUnshared(problem.buffers);
  Facts facts = problem.facts;
  std::set<std::string> dims;
  for (const Buffer& buffer : problem.buffers) buffer.size.CollectSymbols(dims);
  for (const std::string& dim : dims) facts.Assume(Ge(Expr::Symbol(dim), 0));
  return PlanTokens(problem.buffers, facts);
}

absl::StatusOr<int64_t> PeakLiveBytes(const std::vector<Buffer>& buffers, const Bindings& dims) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  std::vector<std::tuple<int, int64_t, int64_t>> changes;  // Scope, step, bytes.
  for (const Buffer& buffer : buffers) {
    WEFT_ASSIGN_OR_RETURN(const int64_t size, Evaluate(buffer.size, dims));
    changes.emplace_back(buffer.scope, buffer.first_use, size);
    changes.emplace_back(buffer.scope, buffer.last_use + 1, -size);
  }
  std::ranges::sort(changes);
  std::map<int, int64_t> peaks;
  int64_t live = 0;
  for (const auto& [scope, step, bytes] : changes) {
    if (__builtin_add_overflow(live, bytes, &live)) return Invalid("the sizes overflow 64 bits");
    peaks[scope] = std::max(peaks[scope], live);
  }
  return Placement{.heights = peaks}.total();
}

}  // namespace weft::planner
