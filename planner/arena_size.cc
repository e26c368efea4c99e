#include "weft/planner/arena_size.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "weft/planner/buffers.h"
#include "weft/planner/samples.h"
#include "weft/planner/stacking.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/text.h"

namespace weft::planner {
namespace {

constexpr int kSamples = 16;
// Of chains that end in one block. An exact formula with more is given up.
constexpr size_t kMostChains = 32;

// The height of some blocks that lie on each other.
struct Chain {
  Expr height;
  std::vector<double> sampled;  // Where one chain is above another, no proof need be tried.
};

// The height of a stacking is that of its tallest chain. This keeps, for each block, the chains
// that end in it and may be the tallest at some dims.
class Chains {
 public:
  // Unless it is `exact`, it takes the most padding for each alignment, which leaves plain sums of
  // sizes, and joins chains to stay within `most`.
  Chains(const Plan& plan, const Facts& facts, int scope, bool exact, size_t most)
      : plan_(plan), facts_(facts), scope_(scope), exact_(exact), most_(most) {
    std::set<std::string> names;
    for (const Buffer& block : plan.blocks) block.size.CollectSymbols(names);
    std::vector<Expr> symbols;
    for (const std::string& name : names) symbols.push_back(Expr::Symbol(name));
    for (const std::vector<int64_t>& values : SampleSizes(symbols, facts, kSamples)) {
      Bindings& dims = samples_.emplace_back();
      for (const std::string& name : names) dims.emplace(name, values[dims.size()]);
    }
  }

  // Invalid if it is too long.
  Expr Height(const std::vector<int>& order) {
    failed_ = false;
    std::vector<std::vector<Chain>> tops(plan_.blocks.size());
    std::vector<Chain> all;
    Stacking(plan_.blocks, order).ForEach([&](int i, absl::Span<const int> below) {
      const Buffer& block = plan_.blocks[i];
      if (block.scope != scope_ || failed_) return;
      const Expr size = facts_.Simplify(block.size);
      std::vector<Chain> floors;
      for (const int j : below) {
        for (const Chain& chain : tops[j]) Add(floors, chain);
      }
      if (floors.empty()) floors.emplace_back();
      for (const Chain& floor : floors) {
        tops[i].push_back(Sample(RoundUp(floor.height, block.alignment) + size));
        Add(all, tops[i].back());
      }
    });
    if (failed_) return Expr::Invalid();
    Expr height = all.empty() ? 0 : all[0].height;
    for (const Chain& chain : all) height = Max(height, chain.height);
    return height;
  }

 private:
  Chain Sample(const Expr& height) const {
    Chain chain = {height};
    const Evaluator evaluator({height});
    for (const Bindings& dims : samples_) {
      const absl::StatusOr<std::vector<int64_t>> value = evaluator.Evaluate(dims);
      chain.sampled.push_back(value.ok() ? static_cast<double>((*value)[0]) : 0);
    }
    return chain;
  }

  Expr RoundUp(const Expr& offset, int64_t alignment) const {
    const Expr rounded = CeilDiv(offset, alignment) * alignment;
    return exact_ || (rounded - offset).is_constant() ? rounded : offset + (alignment - 1);
  }

  // The greatest share of `b` that `a` reaches at a sample.
  static double Closeness(const Chain& a, const Chain& b) {
    double share = 0;
    for (size_t s = 0; s < a.sampled.size(); ++s)
      share = std::max(share, a.sampled[s] / std::max(b.sampled[s], 1.0));
    return share;
  }

  bool Covers(const Chain& a, const Chain& b) const {
    return Closeness(b, a) <= 1 && (a.height == b.height || facts_.Proves(Le(b.height, a.height)));
  }

  // A sum that is at least both, term by term.
  Expr Join(const Expr& a, const Expr& b) {
    const Expr difference = b - a;
    if (!difference.valid()) return Expr::Invalid();
    Expr joined = a + std::max<int64_t>(difference.constant(), 0);
    for (const Term& term : TermsOf(difference)) {
      const Expr unit = SumOf(0, {{term.coefficient > 0 ? 1 : -1, term.factors}});
      const auto [part, added] = positive_parts_.try_emplace(unit);
      if (added) part->second = facts_.Simplify(Max(unit, 0));
      joined = joined + part->second * term.coefficient * (term.coefficient > 0 ? 1 : -1);
    }
    return joined;
  }

  void Add(std::vector<Chain>& chains, const Chain& chain) {
    failed_ |= !chain.height.valid();
    if (failed_ || std::ranges::any_of(chains, [&](const Chain& c) { return Covers(c, chain); }))
      return;
    std::erase_if(chains, [&](const Chain& other) { return Covers(chain, other); });
    if (chains.size() < most_) return chains.push_back(chain);
    failed_ = exact_;
    if (failed_) return;
    // Many chains are nowhere the tallest, though no one other covers them. Joining two of those
    // costs nothing, so the pair is chosen by how far it would rise above them all.
    chains.push_back(chain);
    Chain tallest = chain;
    for (const Chain& other : chains) {
      for (size_t s = 0; s < samples_.size(); ++s)
        tallest.sampled[s] = std::max(tallest.sampled[s], other.sampled[s]);
    }
    const auto lowest = std::ranges::min_element(
        chains, {}, [&](const Chain& other) { return Closeness(other, tallest); });
    const Expr dropped = lowest->height;
    chains.erase(lowest);
    std::vector<Chain> joined;
    for (const Chain& other : chains) joined.push_back(Sample(Join(other.height, dropped)));
    const auto best = std::ranges::min_element(
        joined, {}, [&](const Chain& other) { return Closeness(other, tallest); });
    chains[best - joined.begin()] = *best;
    failed_ = !best->height.valid();
  }

  const Plan& plan_;
  const Facts& facts_;
  int scope_;
  bool exact_;
  size_t most_;
  bool failed_ = false;
  std::map<Expr, Expr> positive_parts_;  // max(e, 0), for products of atoms and their negatives.
  std::vector<Bindings> samples_;
};

}  // namespace

absl::StatusOr<Expr> ArenaSize(const Plan& plan, const Facts& facts, int scope) {
  WEFT_RETURN_IF_ERROR(Placer::Create(plan).status());
  const Facts known = WithSizeFacts(facts, SizesOf(plan.blocks));
  for (const auto& [exact, most] :
       {std::pair(true, kMostChains), {false, kMostChains / 2}, {false, 4}, {false, 1}}) {
    Chains chains(plan, known, scope, exact, most);
    Expr size = chains.Height(plan.orders[0]);
    for (size_t i = 1; i < plan.orders.size() && size.valid(); ++i)
      size = Min(size, chains.Height(plan.orders[i]));
    if (size.valid()) return size;
  }
  return Unsupported("the arena's size overflows, or has too many terms for an expression");
}

absl::StatusOr<int64_t> ArenaBound(const Plan& plan, const Facts& facts, int scope) {
  WEFT_RETURN_IF_ERROR(Placer::Create(plan).status());
  const Facts known = WithSizeFacts(facts, SizesOf(plan.blocks));
  // No offset falls when a block grows.
  Plan greatest = {.blocks = plan.blocks, .orders = plan.orders};
  for (Buffer& block : greatest.blocks) {
    const int64_t most = block.scope == scope ? known.Bounds(block.size).max : 0;
    if (most == kInt64Max) {
      return Invalid(Quote(block.name), " takes ", ToString(block.size),
                     " bytes, which the facts do not bound");
    }
    block.size = std::max<int64_t>(most, 0);
  }
  WEFT_ASSIGN_OR_RETURN(const Placer placer, Placer::Create(greatest));
  WEFT_ASSIGN_OR_RETURN(Placement placement, placer.Place({}));
  // The formula knows when one size falls as another rises.
  const absl::StatusOr<Expr> size = ArenaSize(plan, facts, scope);
  return std::min(placement.heights[scope], size.ok() ? known.Bounds(*size).max : kInt64Max);
}

}  // namespace weft::planner
