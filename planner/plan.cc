#include "weft/planner/plan.h"

#include <algorithm>
#include <numeric>

#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/stacking.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {

Plan PlanUnshared(const std::vector<Buffer>& buffers) {
  Plan plan = {buffers, std::vector<int>(buffers.size())};
  for (Buffer& block : plan.blocks) block.first_use = block.last_use = 0;
  std::iota(plan.block_of.begin(), plan.block_of.end(), 0);
  plan.orders = {plan.block_of};
  return plan;
}

int64_t Placement::total() const {
  int64_t total = 0;
  for (const auto& [scope, height] : heights) total += height;
  return total;
}

absl::StatusOr<Placer> Placer::Create(const Plan& plan) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(plan.blocks));
  const auto count = static_cast<int>(plan.blocks.size());
  if (plan.orders.empty() ||
      !std::ranges::all_of(plan.block_of, [&](int b) { return b >= 0 && b < count; })) {
    return Invalid("the plan has no order, or a buffer has no block");
  }
  if (!plan.bounded.empty() && plan.bounded.size() != plan.block_of.size())
    return Invalid("the plan does not have one block for each bounded buffer");
  if (!plan.offset_in_block.empty() && plan.offset_in_block.size() != plan.block_of.size())
    return Invalid("the plan does not have one offset for each buffer");
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  Placer placer;
  for (const std::vector<int>& order : plan.orders) {
    std::vector<int> sorted = order;
    std::ranges::sort(sorted);
    if (sorted != all) return Invalid("an order of the plan does not list each block once");
    placer.stackings_.push_back(std::make_shared<Stacking>(plan.blocks, order));
  }
  placer.plan_ = plan;
  placer.scopes_ = ByScope(plan.blocks);
  placer.sizes_ = Evaluator(SizesOf(plan.blocks));
  placer.bounded_sizes_ = Evaluator(SizesOf(plan.bounded));
  placer.offsets_in_blocks_ = Evaluator(plan.offset_in_block);
  return placer;
}

absl::StatusOr<Placement> Placer::Place(const Bindings& dims, int64_t part_size) const {
  const std::vector<Buffer>& blocks = plan_.blocks;
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, EvaluateSizes(blocks, sizes_, dims));
  WEFT_RETURN_IF_ERROR(RunChecks(plan_.checks, dims));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> within, offsets_in_blocks_.Evaluate(dims));
  for (size_t i = 0; i < within.size(); ++i) {
    if (within[i] < 0 || within[i] > sizes[plan_.block_of[i]])
      return Invalid("buffer ", i, " starts outside its block at ", ToString(dims));
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> needs, bounded_sizes_.Evaluate(dims));
  for (size_t i = 0; i < needs.size(); ++i) {
    if (needs[i] <= sizes[plan_.block_of[i]]) continue;
    return Invalid(Quote(plan_.bounded[i].name), " takes ", needs[i], " bytes at ", ToString(dims),
                   ", beyond the bounds of the plan, which gave it ", sizes[plan_.block_of[i]]);
  }
  if (const auto largest = std::ranges::max_element(sizes);
      largest != sizes.end() && *largest > part_size) {
    return absl::ResourceExhaustedError(
        absl::StrCat(Quote(blocks[largest - sizes.begin()].name), " takes ", *largest,
                     " bytes, but the largest allocation is ", part_size));
  }
  Placement placement;
  std::vector<int64_t> lowest(blocks.size());
  std::vector<int64_t> offsets;
  for (const auto& stacking : stackings_) {
    stacking->Offsets(sizes, part_size, offsets);
    for (const auto& [scope, members] : scopes_) {
      int64_t height = 0;
      for (const int i : members) height = std::max(height, offsets[i] + sizes[i]);
      int64_t& least = placement.heights.emplace(scope, kInt64Max).first->second;
      if (height >= least) continue;
      least = height;
      for (const int i : members) lowest[i] = offsets[i];
    }
  }
  placement.offsets = Select(lowest, plan_.block_of);
  for (size_t i = 0; i < within.size(); ++i) placement.offsets[i] += within[i];
  return placement;
}

}  // namespace weft::planner
