// Visits buffers in the order that a program takes and frees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

namespace weft::planner {

// Calls take(i) at each item's first use and release(i) after its last. A step takes its outputs
// before it releases its inputs.
template <typename Item, typename Take, typename Release>
void WalkLives(const std::vector<Item>& items, Take take, Release release) {
  std::vector<std::tuple<int64_t, bool, int>> events;
  for (int i = 0; i < std::ssize(items); ++i) {
    events.emplace_back(items[i].first_use, false, i);
    events.emplace_back(items[i].last_use, true, i);
  }
  std::ranges::sort(events);
  for (const auto& [step, ends, i] : events) ends ? release(i) : take(i);
}

}  // namespace weft::planner
