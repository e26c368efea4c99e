#include "weft/planner/samples.h"

#include <algorithm>
#include <bit>
#include <random>
#include <set>

namespace weft::planner {
namespace {

// Where an unbounded dim is taken to end. Past this the order of the sizes has settled.
constexpr int64_t kLarge = 4096;
constexpr int64_t kMiddling = 128;
// Sums of the sizes stay within 64 bits.
constexpr int64_t kMaxTotal = kInt64Max / 8;

std::set<std::string> DimsOf(absl::Span<const Expr> sizes) {
  std::set<std::string> dims;
  for (const Expr& size : sizes) size.CollectSymbols(dims);
  return dims;
}

// About uniform in the logarithm, in integers so that every platform agrees.
int64_t Draw(Range range, std::mt19937_64& random) {
  const auto bits =
      static_cast<uint64_t>(std::bit_width(static_cast<uint64_t>(range.max - range.min)));
  const uint64_t span = uint64_t{1} << random() % (bits + 1);
  return range.min + static_cast<int64_t>(std::min<uint64_t>(
                         span / 2 + random() % (span - span / 2), range.max - range.min));
}

bool IsUsable(const std::vector<int64_t>& sizes) {
  int64_t total = 0;
  return std::ranges::all_of(sizes, [&](int64_t size) {
    return size >= 0 && size < kMaxTotal && (total += size) < kMaxTotal;
  });
}

}  // namespace

Facts WithSizeFacts(Facts facts, absl::Span<const Expr> sizes) {
  for (const std::string& dim : DimsOf(sizes)) facts.Assume(Ge(Expr::Symbol(dim), 0));
  return facts;
}

std::vector<std::vector<int64_t>> SampleSizes(absl::Span<const Expr> sizes, const Facts& facts,
                                              int count) {
  std::map<std::string, Range> ranges;
  for (const std::string& dim : DimsOf(sizes)) {
    const Range known = facts.Bounds(Expr::Symbol(dim));
    const int64_t max = known.max == kInt64Max
                            ? std::max(kLarge, std::clamp<int64_t>(known.min, 0, INT32_MAX) * 16)
                            : std::max<int64_t>(known.max, 0);
    ranges[dim] = {std::min(std::max<int64_t>(known.min, 1), max), max};
  }
  const int corners = 1 << std::min<size_t>(ranges.size(), 4);
  const Evaluator evaluator(sizes);
  std::mt19937_64 random(1);
  std::set<Bindings> tried;
  std::vector<std::vector<int64_t>> samples;
  for (int attempt = 0; attempt < 4 * count && std::ssize(samples) < count; ++attempt) {
    Bindings dims;
    for (const auto& [dim, range] : ranges) {
      const bool large = attempt > 0 && ((attempt - 1) >> dims.size() % 4) % 2 == 1;
      int64_t value = large ? range.max : range.min;
      if (attempt == 0) value = std::clamp(kMiddling, range.min, range.max);
      dims[dim] = attempt > corners ? Draw(range, random) : value;
    }
    if (!tried.insert(dims).second) continue;
    absl::StatusOr<std::vector<int64_t>> values = evaluator.Evaluate(dims);
    if (values.ok() && IsUsable(*values)) samples.push_back(*std::move(values));
  }
  return samples;
}

}  // namespace weft::planner
