#include "weft/planner/packer.h"

#include <algorithm>
#include <numeric>
#include <random>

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

TEST(PackerTest, TakesNothingAndEmptyBuffers) {
  EXPECT_EQ(Pack({}, {})->total(), 0);
  EXPECT_EQ(Pack({{"a", 0, 0, 5}, {"b", 3, 1, 2}}, {})->total(), 3);
  EXPECT_THAT(Pack({{"a", Expr::Symbol("n"), 0, 5}}, {}), FailsWith("\"n\" has no value"));
}

}  // namespace
}  // namespace weft::planner
