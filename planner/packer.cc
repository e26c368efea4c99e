#include "weft/planner/packer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/greedy.h"
#include "weft/planner/pieces.h"
#include "weft/planner/sharing.h"
#include "weft/planner/skyline_search.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::planner {
namespace {

// 1, 1, 2, 1, 1, 2, 4, ...: the lengths of restarts that are within a logarithm of the best ones.
int64_t Luby(uint64_t i) {
  while (!std::has_single_bit(i + 1)) i -= std::bit_floor(i) - 1;
  return static_cast<int64_t>((i + 1) / 2);
}

// Of buffers that are live together. The exact search lists them, and gets nowhere with more.
constexpr int64_t kMostPairs = 1 << 20;

// Large and long-lived buffers tend to come first, by random weights.
std::vector<int> RandomOrder(const std::vector<Buffer>& buffers, absl::Span<const int64_t> sizes,
                             std::mt19937& random) {
  const auto unit = [&] { return static_cast<double>(random()) * 0x1p-32; };
  const double size_weight = unit();
  const double noise = 4 * unit() * unit();
  std::vector<int64_t> priorities;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const double life =
        static_cast<double>(buffers[i].last_use) - static_cast<double>(buffers[i].first_use);
    priorities.push_back(
        std::llround(0x1p20 * (size_weight * std::log1p(sizes[i]) +
                               (1 - size_weight) * std::log1p(life) + noise * unit())));
  }
  return LargestFirst(priorities);
}

// -1 for a buffer that is free.
absl::StatusOr<std::vector<int64_t>> FixedOffsets(const std::vector<Buffer>& buffers,
                                                  const std::vector<Constraint>& constraints) {
  if (!constraints.empty() && constraints.size() != buffers.size())
    return Invalid("there is not one constraint for each buffer");
  std::vector<int64_t> fixed(buffers.size(), -1);
  for (size_t i = 0; i < constraints.size(); ++i) {
    WEFT_RETURN_IF_ERROR(CheckConstraint(buffers[i], constraints[i]));
    fixed[i] = constraints[i].offset.value_or(-1);
  }
  return fixed;
}

// No two of `buffers` share memory.
absl::StatusOr<Placement> PackApart(const std::vector<Buffer>& buffers,
                                    const PackOptions& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.time_limit;
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        EvaluateSizes(buffers, Evaluator(SizesOf(buffers)), {}));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> fixed,
                        FixedOffsets(buffers, options.constraints));
  const std::vector<Piece> pieces = CutIntoPieces(buffers, sizes, options.constraints);
  WEFT_RETURN_IF_ERROR(
      Annotate(CheckOverlaps(buffers, pieces, fixed), "the fixed offsets conflict"));
  int64_t unit = 0;  // Every height worth trying is a multiple of this.
  for (size_t i = 0; i < sizes.size(); ++i)
    unit = std::gcd(unit, std::gcd(sizes[i], std::max<int64_t>(fixed[i], 0)));
  for (const Buffer& buffer : buffers)
    unit = unit % buffer.alignment == 0 ? unit : std::gcd(unit, buffer.alignment);

  const auto height = [&](const std::vector<int64_t>& offsets) {
    return std::transform_reduce(
        offsets.begin(), offsets.end(), sizes.begin(), int64_t{0},
        [](int64_t a, int64_t b) { return std::max(a, b); }, std::plus());
  };
  std::vector<int64_t> best =
      PlaceGreedily(buffers, pieces, LargestFirst(sizes), Fit::kTightest, fixed);
  int64_t goal = std::max(LowerBound(buffers, sizes, options.constraints), options.capacity);
  const auto conflicts = Conflicts(buffers, kMostPairs);
  // One aims at the goal and one just below the best so far. What solves a loose problem would
  // mislead the search of a tight one, so each learns apart.
  std::vector<SkylineSearch> searches;
  while (conflicts && searches.size() < 2) searches.emplace_back(buffers, *conflicts, sizes, fixed);
  // The exact search takes a buffer to be live through its gaps, so with those it proves nothing.
  const bool is_exact =
      conflicts &&
      std::ranges::all_of(options.constraints, [](const Constraint& c) { return c.gaps.empty(); });
  std::mt19937 random;
  for (uint64_t attempt = 0; height(best) > goal && std::chrono::steady_clock::now() < deadline;
       ++attempt) {
    if (conflicts) {
      // Tight targets prune best, and loose ones are met soonest, so the attempts go round them.
      const int64_t gap = height(best) - goal;
      const int64_t target =
          attempt % 2 == 0 ? goal
                           : height(best) - std::max<int64_t>(gap >> (1 + attempt / 2 % 3), 1);
      const auto outcome = searches[attempt % 2].Run(target, Luby(attempt / 6 + 1), deadline, best);
      if (is_exact && outcome == SkylineSearch::Outcome::kImpossible)
        goal = RoundUp(target + 1, unit);
    }
    if (is_exact) continue;
    std::vector<int64_t> other =
        PlaceGreedily(buffers, pieces, RandomOrder(buffers, sizes, random), Fit::kLowest, fixed);
    if (height(other) < height(best)) best = std::move(other);
  }
  return Placement{best, {{buffers.empty() ? 0 : buffers[0].scope, height(best)}}};
}

}  // namespace

absl::StatusOr<Placement> Pack(const std::vector<Buffer>& buffers, const PackOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckBuffers(buffers));
  if (ByScope(buffers).size() > 1) return Invalid("packing takes the buffers of one scope");
  const auto shares = std::ranges::find_if(
      buffers, [](const Buffer& b) { return b.view_of || !b.may_overwrite.empty(); });
  if (shares == buffers.end()) return PackApart(buffers, options);
  if (!options.constraints.empty()) {
    return Unsupported("buffer ", Quote(shares->name),
                       " shares memory, which cannot be packed with fixed offsets or gaps");
  }
  WEFT_ASSIGN_OR_RETURN(const Sharing sharing, JoinBuffers(buffers, {}));
  WEFT_RETURN_IF_ERROR(RunChecks(sharing.checks, {}));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> within, Evaluator(sharing.offsets).Evaluate({}));
  WEFT_ASSIGN_OR_RETURN(Placement placement, PackApart(sharing.joined, options));
  placement.offsets = Select(placement.offsets, sharing.joined_of);
  for (size_t i = 0; i < within.size(); ++i) placement.offsets[i] += within[i];
  return placement;
}

}  // namespace weft::planner
