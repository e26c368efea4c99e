#include "weft/planner/order_search.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <set>
#include <utility>

#include "weft/planner/walk.h"

namespace weft::planner {
namespace {

// The live buffers from the bottom up. Level 0 is the floor, level i + 1 is live[i], and the last
// level is the ceiling.
struct State {
  int levels() const { return static_cast<int>(live.size()) + 2; }
  // For each sample, the most bytes that must lie between two levels, `low` < `high`.
  const float* Gap(int low, int high) const { return &gaps[Position(low, high)]; }
  size_t Position(int low, int high) const {
    return (static_cast<size_t>(high) * (high - 1) / 2 + low) * samples;
  }

  size_t samples = 0;
  std::vector<int> live;
  std::vector<float> gaps;
  int history = -1;
};

// A buffer was put directly on `below`, or on the floor for -1.
struct Choice {
  int previous;
  int buffer;
  int below;
};

struct Candidate {
  double excess;  // Over the least possible height, summed over the samples.
  double reach;   // How tall the chains through the new buffer are; lower leaves more room.
  int state;
  int level;  // The one that the buffer goes on.
};

class Search {
 public:
  Search(const std::vector<std::vector<float>>& sizes, int width)
      : sizes_(sizes), samples_(sizes[0].size()), width_(width) {
    beam_.push_back({samples_, {}, std::vector<float>(samples_, 0)});
  }

  void Take(int buffer) {
    std::vector<Candidate> candidates;
    for (int s = 0; s < std::ssize(beam_); ++s) {
      for (int level = 0; level + 1 < beam_[s].levels(); ++level)
        candidates.push_back(Judge(s, level, buffer));
    }
    std::ranges::stable_sort(candidates, {},
                             [](const Candidate& c) { return std::pair(c.excess, c.reach); });
    candidates.resize(std::min<size_t>(candidates.size(), width_));
    std::vector<State> next;
    for (const Candidate& candidate : candidates)
      next.push_back(Insert(beam_[candidate.state], candidate.level, buffer));
    beam_ = std::move(next);
  }

  void Release(int buffer) {
    // States that differed only in the past are now the same, or nearly; the first is the best.
    std::set<std::pair<std::vector<int>, int64_t>> seen;
    std::vector<State> next;
    for (const State& state : beam_) {
      State smaller = Remove(state, buffer);
      double total = 0;
      for (const float gap : smaller.gaps) total += gap;
      if (seen.emplace(smaller.live, std::llround(total * 1e3)).second)
        next.push_back(std::move(smaller));
    }
    beam_ = std::move(next);
  }

  std::vector<int> Order() const {
    std::vector<Choice> choices;
    for (int i = beam_[0].history; i >= 0; i = history_[i].previous) choices.push_back(history_[i]);
    std::list<int> order;
    std::vector<std::list<int>::iterator> places(choices.size());
    std::for_each(choices.rbegin(), choices.rend(), [&](const auto& choice) {
      places[choice.buffer] = order.insert(
          choice.below < 0 ? order.begin() : std::next(places[choice.below]), choice.buffer);
    });
    return {order.begin(), order.end()};
  }

 private:
  // The bytes between level `from` and a new buffer that touches level `to`, `to` itself included.
  void Chain(const State& state, int from, int to, std::vector<float>& bytes) const {
    bytes.assign(samples_, 0);
    if (from == to) return;
    const float* gap = state.Gap(std::min(from, to), std::max(from, to));
    const std::vector<float>& size = sizes_[state.live[to - 1]];
    for (size_t i = 0; i < samples_; ++i) bytes[i] = gap[i] + size[i];
  }

  Candidate Judge(int s, int level, int buffer) {
    const State& state = beam_[s];
    const int ceiling = state.levels() - 1;
    Chain(state, 0, level, below_);
    Chain(state, ceiling, level + 1, above_);
    const float* height = state.Gap(0, ceiling);
    Candidate candidate = {0, 0, s, level};
    for (size_t i = 0; i < samples_; ++i) {
      const float through = below_[i] + sizes_[buffer][i] + above_[i];
      // Squaring minds the worst sample more than the mean does. The margin absorbs rounding.
      const float over = std::max(std::max(through, height[i]) - 1.0001F, 0.0F);
      candidate.excess += over + 8 * over * over;
      candidate.reach += through;
    }
    return candidate;
  }

  State Insert(const State& old, int level, int buffer) {
    State state = {samples_, old.live, {}, static_cast<int>(history_.size())};
    history_.push_back({old.history, buffer, level == 0 ? -1 : old.live[level - 1]});
    state.live.insert(state.live.begin() + level, buffer);
    state.gaps.reserve(state.Position(0, state.levels()));
    const int added = level + 1;
    for (int high = 1; high < state.levels(); ++high) {
      if (high > added) Chain(old, high - 1, added, above_);
      for (int low = 0; low < high; ++low) {
        if (low < added && high >= added) Chain(old, low, level, below_);
        const float* gap = low == added ? above_.data() : below_.data();
        if (low != added && high != added)
          gap = old.Gap(low - (low > added ? 1 : 0), high - (high > added ? 1 : 0));
        state.gaps.insert(state.gaps.end(), gap, gap + samples_);
        if (low >= added || high <= added) continue;
        float* across = &state.gaps[state.gaps.size() - samples_];
        for (size_t i = 0; i < samples_; ++i)
          across[i] = std::max(across[i], below_[i] + sizes_[buffer][i] + above_[i]);
      }
    }
    return state;
  }

  State Remove(const State& old, int buffer) const {
    State state = {samples_, old.live, {}, old.history};
    const auto gone = std::ranges::find(old.live, buffer) - old.live.begin() + 1;
    std::erase(state.live, buffer);
    state.gaps.reserve(state.Position(0, state.levels()));
    for (int high = 1; high < old.levels(); ++high) {
      for (int low = 0; low < high && high != gone; ++low) {
        if (low != gone)
          state.gaps.insert(state.gaps.end(), old.Gap(low, high), old.Gap(low, high) + samples_);
      }
    }
    return state;
  }

  const std::vector<std::vector<float>>& sizes_;
  size_t samples_;
  int width_;
  std::vector<State> beam_;  // The best first.
  std::vector<Choice> history_;
  std::vector<float> below_;
  std::vector<float> above_;
};

}  // namespace

std::vector<int> SearchOrder(const std::vector<Buffer>& buffers,
                             const std::vector<std::vector<float>>& sizes, int width) {
  Search search(sizes, width);
  WalkLives(buffers, [&](int i) { search.Take(i); }, [&](int i) { search.Release(i); });
  return search.Order();
}

double SearchCost(const std::vector<Buffer>& buffers) {
  double cost = 0;
  double levels = 2;
  WalkLives(
      buffers, [&](int) { ++levels; },
      [&](int) {
        cost += levels * levels;
        --levels;
      });
  return cost;
}

}  // namespace weft::planner
