// Proves that an expression is non-negative by replacing one atom at a time with a bound on it,
// until interval arithmetic settles the rest.
#include <algorithm>
#include <set>
#include <utility>

#include "weft/symbolic/atom.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/range_arithmetic.h"

namespace weft {

class Prover {
 public:
  explicit Prover(const Facts& facts) : facts_(facts) {}

  bool NonNegative(const Expr& e) {
    if (!e.valid()) return false;
    const Range range = facts_.Interval(e);
    if (range.min >= 0) return true;
    if (range.max < 0) return false;
    // A step takes time in proportion to the size, so a large expression gets few.
    budget_ -= 1 + e.size() / kNodesPerStep;
    if (budget_ < 0) return false;
    for (const Expr& fact : facts_.non_negative_) {
      if (facts_.Interval(e - fact).min >= 0) return true;
    }
    return std::ranges::any_of(Candidates(e), [&](const AtomPtr& a) { return Eliminate(e, a); });
  }

 private:
  using Kind = Atom::Kind;

  static constexpr int kNodesPerStep = 32;

  // Compound atoms first, then indices: the bounds of each are in terms of those after it.
  std::vector<AtomPtr> Candidates(const Expr& e) const {
    std::set<AtomPtr, AtomLess> distinct;
    for (const Term& term : TermsOf(e)) distinct.insert(term.factors.begin(), term.factors.end());
    std::vector<AtomPtr> atoms(distinct.begin(), distinct.end());
    std::ranges::stable_sort(atoms, std::greater(), [&](const AtomPtr& atom) {
      return std::pair(atom->size, facts_.extents_.contains(atom));
    });
    return atoms;
  }

  bool Eliminate(const Expr& e, const AtomPtr& atom) {
    // e == scale * atom + rest
    std::vector<Term> scale_terms;
    for (Term term : TermsOf(e)) {
      auto* const found = std::ranges::find_if(
          term.factors, [&](const AtomPtr& f) { return std::is_eq(Compare(*f, *atom)); });
      if (found == term.factors.end()) continue;
      term.factors.erase(found);
      scale_terms.push_back(std::move(term));
    }
    const Expr scale = SumOf(0, std::move(scale_terms));
    const Expr rest = e - scale * ExprOf(atom);
    const auto holds_at = [&](const Expr& value) { return NonNegative(scale * value + rest); };

    const Range sign = facts_.Interval(scale);
    const bool rising = sign.min >= 0;
    const bool monotonic = rising || sign.max <= 0;
    const std::vector<Expr>& args = atom->args;
    switch (atom->kind) {
      case Kind::kMin:
      case Kind::kMax:
      case Kind::kBcast:
        if (monotonic && atom->kind == (rising ? Kind::kMax : Kind::kMin)) {
          if (std::ranges::any_of(args, holds_at)) return true;
        } else if (std::ranges::all_of(args, holds_at)) {
          return true;
        }
        break;
      case Kind::kFloorDiv:
        // d*(a//d) lies in [a - d + 1, a], and d*e > -d is enough.
        if (const Expr& d = args[1]; monotonic && facts_.Interval(d).min > 0) {
          if (NonNegative(scale * (rising ? args[0] - d + 1 : args[0]) + d * rest + d - 1))
            return true;
        }
        break;
      case Kind::kMod:
        if (monotonic && !rising && facts_.Interval(args[1]).min > 0) {
          if (holds_at(args[1] - 1)) return true;
          if (facts_.Interval(args[0]).min >= 0 && holds_at(args[0])) return true;
        }
        break;
      case Kind::kSymbol:
        if (const auto extent = facts_.extents_.find(atom);
            monotonic && !rising && extent != facts_.extents_.end()) {
          return holds_at(extent->second - 1);
        }
    }
    const Range range = facts_.Interval(atom);
    const int64_t worst = rising ? range.min : range.max;
    return monotonic && worst != kInt64Min && worst != kInt64Max && holds_at(worst);
  }

  const Facts& facts_;
  int budget_ = 48;
};

bool Facts::IsNonNegative(const Expr& e) const {
  if (const Range range = Interval(e); range.min >= 0 || range.max < 0) return range.min >= 0;
  return !HasCounterexample(Ge(e, 0)) && Prover(*this).NonNegative(e);
}

bool Facts::Proves(const Condition& condition) const {
  const Expr lhs = Simplify(condition.lhs);
  const Expr rhs = Simplify(condition.rhs);
  if (lhs.is_constant() && rhs.is_constant())
    return Holds(lhs.constant(), condition.relation, rhs.constant());
  const Expr slack = Simplify(rhs - lhs);
  if (!slack.valid()) return false;
  if (slack.is_constant()) return Holds(0, condition.relation, slack.constant());
  const auto is_plain = [&] {
    switch (condition.relation) {
      case Condition::Relation::kLe:
        return IsNonNegative(slack);
      case Condition::Relation::kLt:
        return IsNonNegative(slack - 1);
      case Condition::Relation::kEq:
        return IsNonNegative(slack) && IsNonNegative(-slack);
      default:
        return IsNonNegative(slack - 1) || IsNonNegative(-slack - 1) ||
               std::ranges::any_of(non_zero_,
                                   [&](const Expr& e) { return e == slack || e == -slack; });
    }
  };
  const Condition simple = {0, condition.relation, slack};
  return is_plain() || (!HasCounterexample(simple) && Refutes(Not(simple)));
}

bool Facts::Proves(const Formula& formula) const {
  const auto proves = [&](const Formula& part) { return Proves(part); };
  switch (formula.kind()) {
    case Formula::Kind::kCondition:
      return Proves(formula.condition());
    case Formula::Kind::kAnd:
      return std::ranges::all_of(formula.parts(), proves);
    default:
      return std::ranges::any_of(formula.parts(), proves) || Refutes(Not(formula));
  }
}

Truth Facts::Prove(const Condition& condition) const { return Prove(Formula(condition)); }

Truth Facts::Prove(const Formula& formula) const {
  if (Proves(formula)) return Truth::kTrue;
  return Proves(Not(formula)) ? Truth::kFalse : Truth::kUnknown;
}

}  // namespace weft
