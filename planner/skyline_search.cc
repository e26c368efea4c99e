#include "weft/planner/skyline_search.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "weft/planner/walk.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::planner {
namespace {

// Of the recursion, which keeps it within a thread's stack.
constexpr int kMaxDepth = 4000;
// And its lists within a few tens of megabytes.
constexpr int64_t kMostListed = 1 << 22;
// The share of a span's failures that the next run remembers.
constexpr double kMemory = 0.9;

}  // namespace

SkylineSearch::SkylineSearch(const std::vector<Buffer>& buffers,
                             const std::vector<std::vector<int>>& conflicts,
                             absl::Span<const int64_t> sizes, absl::Span<const int64_t> fixed)
    : conflicts_(conflicts), items_(buffers.size()) {
  // A span is a largest set of buffers that are live together.
  int spans = 0;
  bool growing = false;
  const auto take = [&](int i) {
    items_[i] = {.begin = spans,
                 .size = sizes[i],
                 .alignment = buffers[i].alignment,
                 .floor = std::max<int64_t>(fixed[i], 0),
                 .placed = sizes[i] == 0 || fixed[i] >= 0 ? 1 : 0};
    if (items_[i].placed == 0) by_begin_.push_back(i);
    growing = true;
  };
  WalkLives(buffers, take,
            [&](int i) { items_[i].end = std::exchange(growing, false) ? ++spans : spans; });
  spans_.resize(spans);
  for (const int i : by_begin_) {
    std::ranges::copy_if(conflicts[i], std::back_inserter(items_[i].obstacles),
                         [&](int j) { return fixed[j] >= 0 && sizes[j] > 0; });
    std::ranges::sort(items_[i].obstacles, {}, [&](int j) { return fixed[j]; });
    items_[i].floor = FreeOffset(items_[i], 0);
    for (int span = items_[i].begin; span < items_[i].end; ++span) {
      spans_[span].items.push_back(i);
      spans_[span].remaining += items_[i].size;
    }
  }
}

SkylineSearch::Outcome SkylineSearch::Run(int64_t height, int64_t effort, Deadline deadline,
                                          std::vector<int64_t>& offsets) {
  const auto unit = [&] { return static_cast<double>(random_()) * 0x1p-32; };
  const double size_weight = unit();
  const double noise = unit();
  for (Item& item : items_) {
    item.priority =
        std::log(item.end - item.begin) + size_weight * std::log1p(item.size) + noise * unit();
  }
  for (Span& span : spans_) span.failures *= kMemory;
  repeats_ = random_() % 4 != 0;
  lowest_first_ = random_() % 2 == 0;
  edge_weight_ = static_cast<double>(random_() % 4);
  height_ = height;
  budget_ = 2 * effort * std::ssize(items_);
  deadline_ = deadline;
  const auto is_below = [&](const Item& item) { return item.floor + item.size <= height; };
  const bool found = std::ranges::all_of(items_, is_below) &&
                     Fits(0, static_cast<int>(spans_.size())) && SolveEach(by_begin_, 0);
  if (found) std::ranges::transform(items_, offsets.begin(), &Item::floor);
  Undo(0);
  if (found) return Outcome::kFound;
  return budget_ < 0 ? Outcome::kGaveUp : Outcome::kImpossible;
}

void SkylineSearch::Set(int64_t& variable, int64_t value) {
  trail_.emplace_back(&variable, std::exchange(variable, value));
}

void SkylineSearch::Undo(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) *trail_.back().first = trail_.back().second;
}

int64_t SkylineSearch::FreeOffset(const Item& item, int64_t least) const {
  int64_t offset = item.alignment == 1 ? least : RoundUp(least, item.alignment);
  for (const int j : item.obstacles) {
    if (offset + item.size <= items_[j].floor) break;
    offset = std::max(offset, RoundUp(items_[j].floor + items_[j].size, item.alignment));
  }
  return offset;
}

bool SkylineSearch::Fits(int begin, int end) {
  for (Span& span : absl::MakeSpan(spans_).subspan(begin, end - begin)) {
    if (span.remaining == 0) continue;
    int64_t floor = kInt64Max;
    for (const int i : span.items)
      floor = std::min(floor, items_[i].placed == 0 ? items_[i].floor : kInt64Max);
    if (floor > height_ - span.remaining) {
      span.failures += 1;
      return false;
    }
    if (floor != span.floor) Set(span.floor, floor);
  }
  return true;
}

bool SkylineSearch::Place(int i) {
  Item& item = items_[i];
  Set(item.placed, 1);
  for (int span = item.begin; span < item.end; ++span)
    Set(spans_[span].remaining, spans_[span].remaining - item.size);
  const int64_t top = item.floor + item.size;
  int begin = item.begin;
  int end = item.end;
  for (const int j : conflicts_[i]) {
    Item& other = items_[j];
    if (other.placed != 0 || other.floor >= top) continue;
    Set(other.floor, FreeOffset(other, top));
    if (other.floor + other.size > height_) return false;
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
  return Fits(begin, end);
}

// A buffer that does not take its floor rests on one that is not placed yet.
bool SkylineSearch::Pass(const std::vector<int>& passed) {
  int begin = INT32_MAX;
  int end = 0;
  for (const int i : passed) {
    Item& item = items_[i];
    int64_t support = height_;
    for (const int j : conflicts_[i]) {
      if (items_[j].placed == 0) support = std::min(support, items_[j].floor + items_[j].size);
    }
    Set(item.floor, FreeOffset(item, support));
    if (item.floor + item.size > height_) return false;
    begin = std::min(begin, item.begin);
    end = std::max(end, item.end);
  }
  return Fits(begin, end);
}

int SkylineSearch::ChooseSpan(absl::Span<const int> items, int begin, int end) {
  constexpr int kNoDip = -1;
  for (int s = begin; s < end; ++s) spans_[s].candidates = 0;
  int64_t lowest = kInt64Max;
  for (const int i : items) {
    const Item& item = items_[i];
    lowest = std::min(lowest, item.floor);
    const auto life = absl::MakeSpan(spans_).subspan(item.begin, item.end - item.begin);
    // Otherwise something may yet go under the item, and placing it would rule that out.
    const bool in_dip =
        std::ranges::all_of(life, [&](const Span& span) { return span.floor == item.floor; });
    for (Span& span : life) {
      if (span.floor == item.floor && span.candidates != kNoDip)
        span.candidates = in_dip ? span.candidates + 1 : kNoDip;
    }
  }
  int chosen = begin;
  double best = 0;
  for (int s = begin; s < end; ++s) {
    const Span& span = spans_[s];
    if (span.candidates <= 0 || (lowest_first_ && span.floor != lowest)) continue;
    const int64_t spare = height_ - span.floor - span.remaining;
    const double branches = span.candidates + (spare > 0 ? 1 : 0);
    const double looseness = 1 + static_cast<double>(spare) / static_cast<double>(height_);
    const double score = (1 + span.failures) / (branches * branches * looseness);
    if (score <= best) continue;
    best = score;
    chosen = s;
  }
  return chosen;
}

std::vector<int> SkylineSearch::Choices(absl::Span<const int> items) {
  const int begin = items_[items[0]].begin;
  int end = 0;
  for (const int i : items) end = std::max(end, items_[i].end);
  const Span& span = spans_[ChooseSpan(items, begin, end)];
  std::vector<int> choices;
  for (const int i : span.items) {
    if (items_[i].placed == 0 && items_[i].floor == span.floor) choices.push_back(i);
  }
  const auto edge = [&](int s) {
    return s < begin || s >= end || spans_[s].floor != span.floor ? edge_weight_ : 0;
  };
  std::ranges::sort(choices, std::greater(), [&](int i) {
    const Item& item = items_[i];
    return std::pair(repeats_ && item.solved_at == span.floor,
                     item.priority + edge(item.begin - 1) + edge(item.end));
  });
  return choices;
}

// `items` are in the order of their beginnings.
bool SkylineSearch::SolveEach(absl::Span<const int> items, int depth) {
  std::vector<int> connected;
  const auto solve = [&] {
    listed_ += std::ssize(connected);
    const bool solved = Solve(connected, depth);
    listed_ -= std::ssize(connected);
    if (solved) {
      for (const int i : connected) items_[i].solved_at = items_[i].floor;
    }
    return solved;
  };
  int end = 0;
  for (const int i : items) {
    if (items_[i].placed != 0) continue;
    if (items_[i].begin >= end && !connected.empty()) {
      if (!solve()) return false;
      connected.clear();
    }
    connected.push_back(i);
    end = std::max(end, items_[i].end);
  }
  return connected.empty() || solve();
}

bool SkylineSearch::Solve(absl::Span<const int> items, int depth) {
  if (depth > kMaxDepth || listed_ > kMostListed ||
      (--budget_ % 64 == 0 && std::chrono::steady_clock::now() > deadline_))
    budget_ = -1;
  if (budget_ < 0) return false;
  const std::vector<int> choices = Choices(items);
  const size_t mark = trail_.size();
  for (auto choice = choices.begin(); choice != choices.end(); ++choice) {
    const auto twin = [&](int j) {
      const auto key = [](const Item& item) {
        return std::tuple(item.begin, item.end, item.size, item.alignment);
      };
      return key(items_[j]) == key(items_[*choice]);
    };
    if (std::any_of(choices.begin(), choice, twin)) continue;
    if (Place(*choice) && SolveEach(items, depth + 1)) return true;
    Undo(mark);
    if (budget_ < 0) return false;
  }
  return Pass(choices) && Solve(items, depth + 1);
}

}  // namespace weft::planner
