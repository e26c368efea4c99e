// A depth-first search for a placement within a given height.
#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "weft/planner/problem.h"

namespace weft::planner {

// It fills memory from the bottom. Among the spans of time that lie in a dip of the skyline, it
// picks one that has few buffers to fill it and has often ended a branch, and tries each of those
// buffers, and then none. A branch ends when what is left of some span no longer fits above it.
// Buffers that no longer overlap, even through others, are solved apart.
//
// Runs learn from those before: they start with the spans that were hard, so that a mistake there
// is not buried under choices elsewhere, and try first what solved a part.
class SkylineSearch {
 public:
  using Deadline =
      std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double, std::nano>>;
  enum class Outcome : uint8_t { kFound, kImpossible, kGaveUp };

  // The arguments are as in concrete.h, and outlive the search. A buffer whose entry in `fixed` is
  // not negative stays at that offset.
  SkylineSearch(const std::vector<Buffer>& buffers, const std::vector<std::vector<int>>& conflicts,
                absl::Span<const int64_t> sizes, absl::Span<const int64_t> fixed);

  // Each call tries another random order. `effort` is about the number of whole descents that it
  // may make. `offsets` is written only if a placement is found.
  Outcome Run(int64_t height, int64_t effort, Deadline deadline, std::vector<int64_t>& offsets);

 private:
  struct Item {
    int begin = 0;  // Its spans, half-open.
    int end = 0;
    int64_t size = 0;
    int64_t alignment = 1;
    double priority = 0;
    int64_t floor = 0;           // The least offset that it can take; once placed, its offset.
    int64_t placed = 0;          // 0 or 1.
    int64_t solved_at = -1;      // Its offset when a part that it was in was last solved.
    std::vector<int> obstacles;  // The fixed items that it is live with, the lowest first.
  };

  struct Span {
    std::vector<int> items;
    int64_t remaining = 0;  // The bytes still to place.
    int64_t floor = 0;      // The least of its items' that are not placed.
    double failures = 0;    // The branches that it has ended; those of earlier runs count for less.
    int candidates = 0;     // Scratch for ChooseSpan.
  };

  void Set(int64_t& variable, int64_t value);
  void Undo(size_t mark);
  // The least offset from `least` on that is aligned and clear of the item's obstacles.
  int64_t FreeOffset(const Item& item, int64_t least) const;
  // These return false if the branch is dead.
  bool Place(int item);
  bool Pass(const std::vector<int>& passed);
  bool Fits(int begin, int end);

  bool SolveEach(absl::Span<const int> items, int depth);
  bool Solve(absl::Span<const int> items, int depth);
  // `items` are connected, and cover the spans from `begin` to `end`.
  int ChooseSpan(absl::Span<const int> items, int begin, int end);
  // The items that could lie at the floor of one span, the most promising first.
  std::vector<int> Choices(absl::Span<const int> items);

  const std::vector<std::vector<int>>& conflicts_;
  std::vector<Item> items_;
  std::vector<int> by_begin_;
  std::vector<Span> spans_;
  std::vector<std::pair<int64_t*, int64_t>> trail_;
  std::mt19937 random_;
  // These are drawn for each run, since no one setting suits every problem.
  bool repeats_ = false;       // It first tries what solved a part.
  bool lowest_first_ = false;  // Of all dips, it fills only the deepest.
  double edge_weight_ = 0;     // How much it favours an item that reaches an edge of its dip.
  int64_t height_ = 0;
  int64_t budget_ = 0;
  int64_t listed_ = 0;  // The items in the lists of all levels of the recursion.
  Deadline deadline_;
};

}  // namespace weft::planner
