#include "weft/planner/sample_problems.h"

#include <algorithm>
#include <random>
#include <string>

namespace weft::planner {

std::vector<Buffer> CutSquare(int64_t side, int count, uint32_t seed) {
  struct Box {
    int64_t start;
    int64_t steps;
    int64_t bytes;
  };
  std::mt19937 random(seed);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  std::vector<Box> boxes = {{0, side, side}};
  while (std::ssize(boxes) < count) {
    // The larger of two, so that no corner gets all the cuts.
    const int64_t a = below(std::ssize(boxes));
    const int64_t b = below(std::ssize(boxes));
    Box& box = boxes[boxes[a].steps * boxes[a].bytes > boxes[b].steps * boxes[b].bytes ? a : b];
    const auto [start, steps, bytes] = box;
    const int64_t kind = below(5);
    if (kind == 0 && std::min(steps, bytes) >= 3 && std::ssize(boxes) + 4 <= count) {
      const int64_t x0 = 1 + below(steps - 2);
      const int64_t x1 = x0 + 1 + below(steps - x0 - 1);
      const int64_t y0 = 1 + below(bytes - 2);
      const int64_t y1 = y0 + 1 + below(bytes - y0 - 1);
      box = {start + x0, x1 - x0, y1 - y0};
      boxes.insert(boxes.end(), {{start, x1, y0},
                                 {start + x1, steps - x1, y1},
                                 {start + x0, steps - x0, bytes - y1},
                                 {start, x0, bytes - y0}});
    } else if (kind % 2 == 1 && steps > 1) {
      box.steps = 1 + below(steps - 1);
      boxes.push_back({start + box.steps, steps - box.steps, bytes});
    } else if (bytes > 1) {
      box.bytes = 1 + below(bytes - 1);
      boxes.push_back({start, steps, bytes - box.bytes});
    }
  }
  std::vector<Buffer> buffers;
  for (; !boxes.empty(); boxes.pop_back()) {
    std::swap(boxes[below(std::ssize(boxes))], boxes.back());
    const auto [start, steps, bytes] = boxes.back();
    buffers.push_back({std::to_string(buffers.size()), bytes, start, start + steps - 1});
  }
  return buffers;
}

Problem RandomProblem(int most, uint32_t seed) {
  const Expr n = Expr::Symbol("n");
  const Expr m = Expr::Symbol("m");
  const std::vector<Expr> units = {1, n, m, n * m, CeilDiv(n, 2) * m, Max(n - m, 1)};
  std::mt19937 random(seed);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  Problem problem;
  for (const Expr& dim : {n, m}) problem.facts.Assume(Le(dim, 300));
  std::vector<Buffer>& buffers = problem.buffers;
  for (int64_t i = 0, count = below(most + 1); i < count; ++i) {
    const Expr& unit = units[below(std::ssize(units))];
    const int64_t first = below(12);
    Buffer buffer = {std::to_string(i),
                     unit * (4 + 4 * below(20)),
                     first,
                     first + below(4),
                     int64_t{1} << below(seed % 2 == 0 ? 3 : 7),
                     static_cast<int>(below(6) / 5)};
    if (const int64_t kind = i == 0 ? 0 : below(4); kind >= 2) {
      const auto other = static_cast<int>(below(i));
      const Buffer& base = buffers[other];
      buffer.scope = base.scope;
      if (below(4) > 0) buffer.size = base.size;
      buffer.first_use = base.last_use + (kind == 2 ? below(4) - 2 : below(5) / 4);
      buffer.last_use = buffer.first_use + below(4);
      if (kind == 2) {
        buffer.view_of = other;
        buffer.alignment = 1;
        buffer.view_offset = below(2) == 0 ? FloorDiv(base.size, 2) : 0;
        buffer.size = base.size - buffer.view_offset;
      } else {
        buffer.may_overwrite = {other};
      }
    }
    buffers.push_back(buffer);
  }
  return problem;
}

}  // namespace weft::planner
