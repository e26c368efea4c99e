// Tries a claim at a few points before any work is spent on proving it. Most claims that are asked
// about are false, and fail where every symbol is least or where every index is greatest.
#include <algorithm>

#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/facts.h"

namespace weft {

class SamplePoint {
 public:
  // A symbol is as near to `usual` as its range allows. An index is 0, or else its last value.
  SamplePoint(const Facts& facts, int64_t usual, bool last_index)
      : facts_(facts), usual_(usual), last_index_(last_index) {}

  bool Violates(const Condition& condition) {
    const int64_t lhs = Value(condition.lhs);
    return !Holds(lhs, condition.relation, Value(condition.rhs)) && MeetsFacts() && !failed_;
  }

 private:
  using Kind = Atom::Kind;

  bool MeetsFacts() {
    // Symbols sort first, and are within their ranges already.
    for (auto known = facts_.ranges_.rbegin();
         known != facts_.ranges_.rend() && known->first->kind != Kind::kSymbol; ++known) {
      if (!known->second.Contains(Value(known->first))) return false;
    }
    const auto is_kept = [&](const auto& rewrite) {
      return rewrite.first->kind == Kind::kSymbol || Value(rewrite.first) == Value(rewrite.second);
    };
    return facts_.alternatives_.empty() && std::ranges::all_of(facts_.rewrites_, is_kept) &&
           std::ranges::all_of(facts_.non_negative_, [&](auto& e) { return Value(e) >= 0; }) &&
           std::ranges::all_of(facts_.non_zero_, [&](auto& e) { return Value(e) != 0; });
  }

  int64_t Value(const Expr& e) {
    failed_ |= !e.valid() || --budget_ < 0;
    int64_t sum = e.constant();
    for (const Term& term : TermsOf(e)) {
      if (failed_) break;
      int64_t product = term.coefficient;
      for (const AtomPtr& atom : term.factors) {
        if (__builtin_mul_overflow(product, Value(atom), &product)) failed_ = true;
      }
      failed_ |= __builtin_add_overflow(sum, product, &sum);
    }
    return sum;
  }

  int64_t Value(const AtomPtr& atom) {
    if (atom->kind == Kind::kSymbol) {
      const Range range = facts_.Interval(atom);
      int64_t value = usual_;
      if (const auto extent = facts_.extents_.find(atom); extent != facts_.extents_.end()) {
        const int64_t count = std::max<int64_t>(Value(extent->second), 0);
        value = last_index_ ? count - 1 : 0;
        failed_ |= count == 0 || !range.Contains(value);
      }
      return std::min(std::max(value, range.min), range.max);
    }
    int64_t value = Value(atom->args[0]);
    for (size_t i = 1; i < atom->args.size(); ++i) {
      const int64_t other = Value(atom->args[i]);
      if (atom->kind == Kind::kMin) {
        value = std::min(value, other);
      } else if (atom->kind == Kind::kMax) {
        value = std::max(value, other);
      } else if (atom->kind == Kind::kBcast) {
        value = BcastInt(value, other);
      } else if (CanDivide(value, other)) {
        value = (atom->kind == Kind::kMod ? ModInt : FloorDivInt)(value, other);
      } else {
        failed_ = true;
      }
    }
    return value;
  }

  const Facts& facts_;
  int64_t usual_;
  bool last_index_;
  int budget_ = 4096;
  bool failed_ = false;
};

bool Facts::HasCounterexample(const Condition& condition) const {
  return SamplePoint(*this, 61, /*last_index=*/true).Violates(condition) ||
         SamplePoint(*this, 0, /*last_index=*/false).Violates(condition);
}

}  // namespace weft
