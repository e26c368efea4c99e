#include "weft/planner/stacking.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "weft/symbolic/arithmetic.h"

namespace weft::planner {

Stacking::Stacking(absl::Span<const Buffer> blocks, absl::Span<const int> order) {
  // For each scope, the topmost block from each step until the next key, or -1.
  std::map<int, std::map<int64_t, int>> skylines;
  for (const int block : order) {
    const Buffer& buffer = blocks[block];
    std::map<int64_t, int>& top = skylines[buffer.scope];
    top.emplace(kInt64Min, -1);
    const auto cut = [&](int64_t step) {
      return top.emplace(step, std::prev(top.upper_bound(step))->second).first;
    };
    const auto end = cut(buffer.last_use + 1);
    const auto begin = cut(buffer.first_use);
    for (auto span = begin; span != end; ++span) {
      if (span->second >= 0) below_.push_back(span->second);
    }
    top.erase(std::next(begin), end);
    begin->second = block;
    entries_.push_back({block, buffer.alignment, below_.size()});
  }
}

int64_t Stacking::Offsets(absl::Span<const int64_t> sizes, int64_t part_size,
                          std::vector<int64_t>& offsets) const {
  offsets.resize(sizes.size());
  int64_t height = 0;
  size_t edge = 0;
  for (const Entry& entry : entries_) {
    int64_t offset = 0;
    for (; edge < entry.below_end; ++edge) {
      offset = std::max(offset, offsets[below_[edge]] + sizes[below_[edge]]);
    }
    const int64_t size = sizes[entry.block];
    if (size > 0) offset = RoundUp(offset, entry.alignment);
    if (offset + size > part_size && offset % part_size + size > part_size)
      offset = RoundUp(offset, part_size);
    offsets[entry.block] = offset;
    height = std::max(height, offset + size);
  }
  return height;
}

}  // namespace weft::planner
