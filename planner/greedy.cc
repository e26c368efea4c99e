#include "weft/planner/greedy.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>

#include "weft/symbolic/arithmetic.h"

namespace weft::planner {
namespace {

// The offsets between these two, which are both left out, would make a buffer meet another.
using Barred = std::pair<int64_t, int64_t>;

// The pieces that have a place, whose bytes count from the start of memory. They are indexed by
// time, for a piece that meets few of them, and by offset, for one that meets many.
class Placed {
 public:
  explicit Placed(const std::vector<Piece>& pieces)
      : by_time_(pieces),
        ranks_(pieces.size()),
        leaves_(std::bit_ceil(pieces.size())),
        last_uses_(2 * leaves_, kInt64Min),
        holds_(2 * leaves_, false) {
    std::vector<int> order(pieces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int i) { return pieces[i].first_use; });
    for (size_t rank = 0; rank < order.size(); ++rank) {
      ranks_[order[rank]] = rank;
      by_time_[rank] = pieces[order[rank]];
    }
  }

  void Add(size_t number, int64_t offset) {
    Piece& piece = by_time_[ranks_[number]];
    piece.begin += offset;
    piece.end += offset;
    by_offset_.push_back(piece);
    for (size_t node = leaves_ + ranks_[number]; node > 0; node /= 2) {
      last_uses_[node] = std::max(last_uses_[node], piece.last_use);
      holds_[node] = true;
    }
  }

  // Adds what the pieces that are live with `piece` bar its buffer from.
  void Bar(const Piece& piece, std::vector<Barred>& barred) {
    const size_t before = barred.size();
    if (Search(piece, 1, 0, leaves_, before + 32 + by_offset_.size() / 64, barred)) return;
    barred.resize(before);
    const auto fresh = by_offset_.begin() + std::exchange(sorted_, std::ssize(by_offset_));
    std::ranges::sort(fresh, by_offset_.end(), {}, &Piece::begin);
    std::ranges::inplace_merge(by_offset_, fresh, {}, &Piece::begin);
    for (const Piece& other : by_offset_) {
      if (other.first_use <= piece.last_use && piece.first_use <= other.last_use)
        barred.push_back(Between(piece, other));
    }
  }

 private:
  static Barred Between(const Piece& piece, const Piece& other) {
    return {other.begin - piece.end, other.end - piece.begin};
  }

  // Of the `count` ranks from `first` on, which are under `node`. Gives up when `barred` has
  // `most`.
  bool Search(const Piece& piece, size_t node, size_t first, size_t count, size_t most,
              std::vector<Barred>& barred) const {
    if (!holds_[node] || last_uses_[node] < piece.first_use ||
        by_time_[first].first_use > piece.last_use)
      return true;
    if (count == 1) {
      barred.push_back(Between(piece, by_time_[first]));
      return barred.size() < most;
    }
    return Search(piece, 2 * node, first, count / 2, most, barred) &&
           Search(piece, 2 * node + 1, first + count / 2, count / 2, most, barred);
  }

  std::vector<Piece> by_time_;  // All of them, by their first use.
  std::vector<size_t> ranks_;   // Of each piece in that.
  size_t leaves_;
  // A binary tree over the ranks: the latest use among the placed pieces under each node, and
  // whether there are any.
  std::vector<int64_t> last_uses_;
  std::vector<bool> holds_;
  std::vector<Piece> by_offset_;
  ptrdiff_t sorted_ = 0;  // How many of those are in order.
};

int64_t ChooseOffset(std::vector<Barred>& barred, int64_t alignment, Fit fit) {
  if (!std::ranges::is_sorted(barred, {}, &Barred::first)) std::ranges::sort(barred);
  int64_t start = 0;
  int64_t best = -1;
  int64_t least_slack = kInt64Max;
  for (const auto& [after, before] : barred) {
    if (start <= after && after - start < least_slack) {
      best = start;
      least_slack = fit == Fit::kLowest ? 0 : after - start;
    }
    if (before > start) start = alignment == 1 ? before : RoundUp(before, alignment);
  }
  return best < 0 ? start : best;
}

}  // namespace

std::vector<int> LargestFirst(absl::Span<const int64_t> sizes) {
  std::vector<int> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return sizes[i]; });
  return order;
}

std::vector<int64_t> PlaceGreedily(const std::vector<Buffer>& buffers,
                                   const std::vector<Piece>& pieces, const std::vector<int>& order,
                                   Fit fit, std::vector<int64_t> offsets) {
  Placed placed(pieces);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (offsets[pieces[i].buffer] >= 0) placed.Add(i, offsets[pieces[i].buffer]);
  }
  std::vector<Barred> barred;
  for (const int buffer : order) {
    if (offsets[buffer] >= 0) continue;
    const auto own = std::ranges::equal_range(pieces, buffer, {}, &Piece::buffer);
    barred.clear();
    for (const Piece& piece : own) placed.Bar(piece, barred);
    offsets[buffer] = ChooseOffset(barred, buffers[buffer].alignment, fit);
    for (const Piece& piece : own) placed.Add(&piece - pieces.data(), offsets[buffer]);
  }
  return offsets;
}

}  // namespace weft::planner
