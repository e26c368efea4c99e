#include "weft/planner/plan.h"

#include <algorithm>
#include <numeric>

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
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  Placer placer;
  for (const std::vector<int>& order : plan.orders) {
    std::vector<int> sorted = order;
    std::ranges::sort(sorted);
    if (sorted != all) return Invalid("an order of the plan does not list each block once");
    placer.stackings_.emplace_back(plan.blocks, order);
  }
  std::vector<Expr> sizes;
  sizes.reserve(count);
  for (const Buffer& block : plan.blocks) sizes.push_back(block.size);
  placer.plan_ = plan;
  placer.sizes_ = Evaluator(sizes);
  return placer;
}

absl::StatusOr<Placement> Placer::Place(const Bindings& dims, int64_t part_size) const {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, sizes_.Evaluate(dims));
  int64_t budget = kInt64Max / 4;  // Skipping to the next part at most doubles a height.
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Buffer& block = plan_.blocks[i];
    if (sizes[i] < 0) return Invalid(Quote(block.name), " has a negative size at ", ToString(dims));
    if (sizes[i] > part_size) {
      return absl::ResourceExhaustedError(absl::StrCat(Quote(block.name), " takes ", sizes[i],
                                                       " bytes, but the largest allocation is ",
                                                       part_size));
    }
    if (sizes[i] > budget) return Invalid("the sizes overflow 64 bits at ", ToString(dims));
    budget -= sizes[i] + block.alignment;
  }
  Placement best;
  std::vector<int64_t> offsets;
  for (const Stacking& stacking : stackings_) {
    stacking.Offsets(sizes, part_size, offsets);
    Placement placement;
    for (size_t i = 0; i < sizes.size(); ++i) {
      int64_t& height = placement.heights[plan_.blocks[i].scope];
      height = std::max(height, offsets[i] + sizes[i]);
    }
    if (&stacking != &stackings_.front() && placement.total() >= best.total()) continue;
    placement.offsets.reserve(plan_.block_of.size());
    for (const int block : plan_.block_of) placement.offsets.push_back(offsets[block]);
    best = std::move(placement);
  }
  return best;
}

}  // namespace weft::planner
