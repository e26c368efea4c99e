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

std::vector<int64_t> ConstantSizes(const std::vector<Buffer>& buffers) {
  std::vector<int64_t> sizes;
  sizes.reserve(buffers.size());
  for (const Buffer& buffer : buffers) sizes.push_back(buffer.size.constant());
  return sizes;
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

std::optional<std::vector<std::vector<int>>> Conflicts(const std::vector<Buffer>& buffers,
                                                       int64_t most) {
  int64_t count = 0;
  WalkLives(buffers, [&](int) { most -= count++; }, [&](int) { --count; });
  if (most < 0) return std::nullopt;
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

}  // namespace weft::planner
