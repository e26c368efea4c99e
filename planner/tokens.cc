#include "weft/planner/tokens.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "weft/planner/walk.h"
#include "weft/symbolic/atom.h"

namespace weft::planner {
namespace {

constexpr int64_t kMatchRange = 16;

// `size`, with each bounded factor at the end of its range that makes the whole greatest.
Expr WorstCase(const Expr& size, const Facts& facts) {
  if (const int64_t most = facts.Bounds(size).max; most != kInt64Max)
    return std::max<int64_t>(most, 0);
  Expr simple = facts.Simplify(size);
  Expr worst = simple.constant();
  for (const Term& term : TermsOf(simple)) {
    Expr product = term.coefficient;
    for (const AtomPtr& atom : term.factors) {
      const Range range = facts.Bounds(ExprOf(atom));
      if (range.min < 0) return simple;
      const Expr extreme = term.coefficient > 0 ? range.max : range.min;
      product = product * (range.max == kInt64Max ? ExprOf(atom) : extreme);
    }
    worst = worst + product;
  }
  return worst.valid() ? worst : simple;
}

// Free blocks by size. Equal sizes stay in the order of their release.
class Pool {
 public:
  // Returns -1 if no block serves.
  int Take(const Expr& size) {
    const auto above = free_.lower_bound(size);
    if (above != free_.end() && above->first == size) return Remove(above);
    if (!size.is_constant()) return -1;
    const int64_t bytes = size.constant();
    if (above != free_.end() && above->first.is_constant() &&
        (above->first.constant() - 1) / kMatchRange < bytes) {
      return Remove(above);
    }
    // Constants sort before every other expression.
    if (above != free_.begin() && std::prev(above)->first.constant() >= bytes / kMatchRange) {
      return Remove(std::prev(above));
    }
    return -1;
  }
  void Release(const Expr& size, int block) { free_.emplace(size, block); }

 private:
  int Remove(std::multimap<Expr, int>::iterator entry) { return free_.extract(entry).mapped(); }

  std::multimap<Expr, int> free_;
};

}  // namespace

Plan PlanTokens(const std::vector<Buffer>& buffers, const Facts& facts) {
  std::vector<Buffer> blocks;
  std::vector<int> block_of(buffers.size());
  std::map<std::pair<int, int>, Pool> pools;
  const auto pool = [&](int i) -> Pool& { return pools[{buffers[i].scope, buffers[i].dtype}]; };
  const auto take = [&](int i) {
    const Expr size = WorstCase(buffers[i].size, facts);
    block_of[i] = pool(i).Take(size);
    if (block_of[i] < 0) {
      block_of[i] = static_cast<int>(blocks.size());
      blocks.push_back(buffers[i]);
      blocks.back().size = size;
    }
    Buffer& block = blocks[block_of[i]];
    block.size = Max(block.size, size);
    block.alignment = std::lcm(block.alignment, buffers[i].alignment);
  };
  WalkLives(buffers, take, [&](int i) { pool(i).Release(blocks[block_of[i]].size, block_of[i]); });
  Plan plan = PlanUnshared(blocks);
  plan.block_of = std::move(block_of);
  plan.bounded = buffers;
  return plan;
}

}  // namespace weft::planner
