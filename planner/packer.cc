#include "weft/planner/packer.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "weft/planner/concrete.h"
#include "weft/planner/skyline_search.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::planner {
namespace {

// 1, 1, 2, 1, 1, 2, 4, ...: the lengths of restarts that are within a logarithm of the best ones.
int64_t Luby(uint64_t i) {
  while (!std::has_single_bit(i + 1)) i -= std::bit_floor(i) - 1;
  return static_cast<int64_t>((i + 1) / 2);
}

}  // namespace

absl::StatusOr<Placement> Pack(const std::vector<Buffer>& buffers, const PackOptions& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.time_limit;
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        EvaluateSizes(buffers, Evaluator(SizesOf(buffers)), {}));
  if (ByScope(buffers).size() > 1) return Invalid("packing takes the buffers of one scope");
  int64_t unit = 0;  // Every height worth trying is a multiple of this.
  for (const int64_t size : sizes) unit = std::gcd(unit, size);
  for (const Buffer& buffer : buffers)
    unit = unit % buffer.alignment == 0 ? unit : std::gcd(unit, buffer.alignment);

  const std::vector<std::vector<int>> conflicts = Conflicts(buffers);
  std::vector<int64_t> best = PlaceGreedily(buffers, conflicts, sizes);
  const auto height = [&] {
    return std::transform_reduce(
        best.begin(), best.end(), sizes.begin(), int64_t{0},
        [](int64_t a, int64_t b) { return std::max(a, b); }, std::plus());
  };
  int64_t goal = std::max(PeakLive(buffers, sizes), options.capacity);
  SkylineSearch search(buffers, conflicts, sizes);
  // Tight targets prune best, and loose ones are met soonest, so the attempts go round them.
  for (uint64_t attempt = 0; height() > goal && std::chrono::steady_clock::now() < deadline;
       ++attempt) {
    const int64_t gap = height() - goal;
    const int64_t target =
        attempt % 2 == 0 ? goal : height() - std::max<int64_t>(gap >> (1 + attempt / 2 % 3), 1);
    const auto outcome = search.Run(target, Luby(attempt / 6 + 1), deadline, best);
    if (outcome == SkylineSearch::Outcome::kImpossible) goal = RoundUp(target + 1, unit);
  }
  return Placement{best, {{buffers.empty() ? 0 : buffers[0].scope, height()}}};
}

}  // namespace weft::planner
