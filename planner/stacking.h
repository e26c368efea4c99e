// Which blocks lie directly on which, for one order.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "weft/planner/problem.h"

namespace weft::planner {

class Stacking {
 public:
  // Takes O(n log n), and keeps O(n) edges.
  Stacking(absl::Span<const Buffer> blocks, absl::Span<const int> order);

  // `sizes` and `offsets` are indexed like the blocks. Returns the highest end.
  int64_t Offsets(absl::Span<const int64_t> sizes, int64_t part_size,
                  std::vector<int64_t>& offsets) const;

  // Calls visit(block, the blocks that it lies directly on), from the bottom up.
  template <typename Visit>
  void ForEach(Visit visit) const {
    size_t begin = 0;
    for (const Entry& entry : entries_) {
      visit(entry.block, absl::MakeConstSpan(below_).subspan(begin, entry.below_end - begin));
      begin = entry.below_end;
    }
  }

 private:
  struct Entry {
    int block;
    int64_t alignment;
    size_t below_end;  // Its part of `below_` starts where the previous entry's ends.
  };
  std::vector<Entry> entries_;
  std::vector<int> below_;
};

}  // namespace weft::planner
