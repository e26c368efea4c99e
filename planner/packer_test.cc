#include "weft/planner/packer.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "weft/planner/sample_problems.h"
#include "weft/planner/validator.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

// Any placement can be pushed down until it is a stacking in some order.
int64_t LeastHeight(const std::vector<Buffer>& buffers) {
  std::vector<int> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  int64_t least = kInt64Max;
  do {
    std::vector<int64_t> tops(16, 0);
    for (const int i : order) {
      const auto life = absl::MakeSpan(tops).subspan(
          buffers[i].first_use, buffers[i].last_use - buffers[i].first_use + 1);
      std::ranges::fill(
          life, RoundUp(std::ranges::max(life), buffers[i].alignment) + buffers[i].size.constant());
    }
    least = std::min(least, std::ranges::max(tops));
  } while (std::ranges::next_permutation(order).found);
  return least;
}

TEST(PackerTest, FindsTheLeastHeightOfSmallProblems) {
  int beat_greedy = 0;
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
    std::vector<Buffer> buffers;
    for (int i = 0; i < 6; ++i) {
      const int64_t first = below(6);
      buffers.push_back({absl::StrCat(i), 1 + below(9), first, first + below(4),
                         seed % 2 == 0 ? 1 : 1 + below(4)});
    }
    // The limit is never reached: the search ends when it has proved its result.
    ASSERT_OK_AND_ASSIGN(const Placement best,
                         Pack(buffers, {.time_limit = std::chrono::minutes(1)}));
    ASSERT_OK_AND_ASSIGN(const Placement greedy, Pack(buffers, {.time_limit = {}}));
    ASSERT_OK(ValidatePlacement(buffers, {}, best));
    ASSERT_OK(ValidatePlacement(buffers, {}, greedy));
    ASSERT_EQ(best.total(), LeastHeight(buffers)) << "seed " << seed;
    beat_greedy += best.total() < greedy.total() ? 1 : 0;
  }
  EXPECT_GT(beat_greedy, 20);
}

TEST(PackerTest, PutsACutSquareTogetherAgain) {
  for (int seed = 100; seed < 130; ++seed) {
    const std::vector<Buffer> buffers = CutSquare(1024, 150, seed);
    ASSERT_OK_AND_ASSIGN(const Placement placement,
                         Pack(buffers, {.time_limit = std::chrono::minutes(1)}));
    ASSERT_OK(ValidatePlacement(buffers, {}, placement));
    ASSERT_EQ(placement.total(), 1024) << "seed " << seed;
  }
}

TEST(PackerTest, TakesNothingAndEmptyBuffers) {
  EXPECT_EQ(Pack({}, {})->total(), 0);
  EXPECT_EQ(Pack({{"a", 0, 0, 5}, {"b", 3, 1, 2}}, {})->total(), 3);
  EXPECT_THAT(Pack({{"a", Expr::Symbol("n"), 0, 5}}, {}), FailsWith("\"n\" has no value"));
}

// Marks each byte at each step, and returns the height.
int64_t HeightByPainting(const std::vector<Buffer>& buffers,
                         const std::vector<Constraint>& constraints,
                         const std::vector<int64_t>& offsets) {
  std::set<std::pair<int64_t, int64_t>> used;
  int64_t height = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_EQ(constraints[i].offset.value_or(offsets[i]), offsets[i]);
    height = std::max(height, offsets[i] + buffers[i].size.constant());
    for (int64_t step = buffers[i].first_use; step <= buffers[i].last_use; ++step) {
      Gap bytes = {.end = buffers[i].size.constant()};
      for (const Gap& gap : constraints[i].gaps)
        bytes = step >= gap.first && step <= gap.last ? gap : bytes;
      for (int64_t at = bytes.begin; at < bytes.end; ++at)
        EXPECT_TRUE(used.emplace(step, offsets[i] + at).second) << "buffer " << i;
    }
  }
  return height;
}

TEST(PackerTest, KeepsFixedOffsetsAndOverlapsNothing) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
    std::vector<Buffer> buffers;
    PackOptions options = {.time_limit = std::chrono::milliseconds(5)};
    for (int i = 0; i < 8; ++i) {
      const int64_t first = below(6);
      buffers.push_back({absl::StrCat(i), 3 + below(7), first, first + 2 + below(4)});
      Constraint& constraint = options.constraints.emplace_back();
      if (i < seed % 3) constraint.offset = int64_t{15} * i + below(5);
      if (seed % 2 == 0 && below(2) == 0) constraint.gaps = {{first + 1, first + 1, 0, below(3)}};
    }
    ASSERT_OK_AND_ASSIGN(const Placement placement, Pack(buffers, options));
    EXPECT_EQ(HeightByPainting(buffers, options.constraints, placement.offsets), placement.total())
        << seed;
  }
}

TEST(PackerTest, PutsABufferInAnothersGapAndRefusesFixedOnesThatClash) {
  const std::vector<Buffer> buffers = {{"long", 8, 0, 9}, {"short", 8, 3, 5}};
  EXPECT_EQ(Pack(buffers, {.constraints = {{.gaps = {{3, 5}}}, {}}}).value().total(), 8);
  EXPECT_THAT(Pack(buffers, {.constraints = {{0}, {4}}}), FailsWith("\"short\""));
}

}  // namespace
}  // namespace weft::planner
