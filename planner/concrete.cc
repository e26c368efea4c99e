#include "weft/planner/concrete.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/planner/walk.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::planner {

absl::StatusOr<std::vector<int64_t>> EvaluateSizes(const std::vector<Buffer>& buffers,
                                                   const Evaluator& sizes, const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(std::vector<int64_t> values, sizes.Evaluate(dims));
  int64_t room = kInt64Max / 4;  // Skipping to the next part of an arena at most doubles a height.
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] < 0)
      return Invalid(Quote(buffers[i].name), " has a negative size at ", ToString(dims));
    if (values[i] > room) return Invalid("the sizes add up to more than 2^61 bytes");
    room -= values[i] + buffers[i].alignment;
  }
  return values;
}

std::map<int, std::vector<int>> ByScope(const std::vector<Buffer>& buffers) {
  std::map<int, std::vector<int>> scopes;
  for (int i = 0; i < std::ssize(buffers); ++i) scopes[buffers[i].scope].push_back(i);
  return scopes;
}

int64_t PeakLive(const std::vector<Buffer>& buffers, absl::Span<const int64_t> sizes) {
  int64_t live = 0;
  int64_t peak = 0;
  WalkLives(
      buffers, [&](int i) { peak = std::max(peak, live += sizes[i]); },
      [&](int i) { live -= sizes[i]; });
  return peak;
}

std::vector<std::vector<int>> Conflicts(const std::vector<Buffer>& buffers) {
  std::vector<std::vector<int>> conflicts(buffers.size());
  std::vector<int> live;
  const auto take = [&](int i) {
    conflicts[i] = live;
    for (const int other : live) conflicts[other].push_back(i);
    live.push_back(i);
  };
  WalkLives(buffers, take, [&](int i) { std::erase(live, i); });
  return conflicts;
}

std::vector<int64_t> PlaceGreedily(const std::vector<Buffer>& buffers,
                                   const std::vector<std::vector<int>>& conflicts,
                                   absl::Span<const int64_t> sizes) {
  std::vector<int> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return sizes[i]; });
  std::vector<int64_t> offsets(buffers.size(), -1);
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (const int i : order) {
    taken.clear();
    for (const int other : conflicts[i]) {
      if (offsets[other] >= 0) taken.emplace_back(offsets[other], offsets[other] + sizes[other]);
    }
    std::ranges::sort(taken);
    int64_t start = 0;
    int64_t tightest = kInt64Max;
    for (const auto& [begin, end] : taken) {
      if (begin - start >= sizes[i] && begin - start < tightest) {
        tightest = begin - start;
        offsets[i] = start;
      }
      start = std::max(start, RoundUp(end, buffers[i].alignment));
    }
    if (offsets[i] < 0) offsets[i] = start;
  }
  return offsets;
}

}  // namespace weft::planner
