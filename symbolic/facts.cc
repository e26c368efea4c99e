// Records assumptions. The prover and the simplifier that use them have files of their own.
#include "weft/symbolic/facts.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "weft/symbolic/atom.h"
#include "weft/symbolic/range_arithmetic.h"

namespace weft {
namespace {

using Kind = Atom::Kind;

// What `atom` equals if `zero` is 0, when it stands alone in a term with a coefficient of 1 or -1.
std::optional<Expr> SolveFor(const AtomPtr& atom, const Expr& zero) {
  for (const Term& term : TermsOf(zero)) {
    if (term.factors.size() != 1 || std::is_neq(Compare(*term.factors[0], *atom))) continue;
    if (term.coefficient != 1 && term.coefficient != -1) return std::nullopt;
    const Expr value = ExprOf(atom) - zero * term.coefficient;
    return value.valid() ? std::optional(value) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

void Facts::Assume(const Condition& condition) {
  const Expr lhs = Simplify(condition.lhs);
  const Expr rhs = Simplify(condition.rhs);
  const Expr difference = Simplify(rhs - lhs);
  if (!difference.valid()) return;
  switch (condition.relation) {
    case Condition::Relation::kEq:
      AssumeEqual(lhs, rhs);
      break;
    case Condition::Relation::kLe:
      AssumeNonNegative(difference);
      break;
    case Condition::Relation::kLt:
      AssumeNonNegative(difference - 1);
      break;
    case Condition::Relation::kNe:
      if (IsNonNegative(difference)) {
        AssumeNonNegative(difference - 1);
      } else if (IsNonNegative(-difference)) {
        AssumeNonNegative(-difference - 1);
      } else {
        non_zero_.push_back(difference);
      }
  }
}

void Facts::Assume(const Formula& formula) {
  if (formula.kind() == Formula::Kind::kCondition) {
    Assume(formula.condition());
  } else if (formula.kind() == Formula::Kind::kOr) {
    alternatives_.push_back(formula);
  } else {
    for (const Formula& part : formula.parts()) Assume(part);
  }
}

void Facts::AssumeIndex(const Expr& index, const Expr& extent) {
  const Expr limit = Simplify(extent);
  AssumeNonNegative(limit - 1);
  const AtomPtr& symbol = TermsOf(index)[0].factors[0];
  const int64_t most = Interval(limit).max;
  ranges_[symbol] = {0, most == kInt64Max || most < 1 ? kInt64Max : most - 1};
  if (!limit.is_constant()) extents_[symbol] = limit;
}

void Facts::AssumeNonNegative(const Expr& e) {
  if (!e.valid() || e.is_constant() || Interval(e).min >= 0) return;
  const Term& first = TermsOf(e)[0];
  if (TermsOf(e).size() == 1 && first.factors.size() == 1) {
    const Expr limit = first.coefficient > 0 ? CeilDiv(-Expr(e.constant()), first.coefficient)
                                             : FloorDiv(e.constant(), -Expr(first.coefficient));
    if (!limit.valid()) return;
    AssumeBound(first.factors[0], first.coefficient > 0 ? Range::AtLeast(limit.constant())
                                                        : Range{kInt64Min, limit.constant()});
    return;
  }
  // A positive product of non-negative factors has no zero among them.
  if (TermsOf(e).size() == 1 && first.coefficient > 0 && e.constant() < 0 &&
      std::ranges::all_of(first.factors, [&](auto& f) { return Interval(f).min >= 0; })) {
    for (const AtomPtr& factor : first.factors) AssumeBound(factor, Range::AtLeast(1));
  }
  if (Interval(e).min < 0 && std::ranges::find(non_negative_, e) == non_negative_.end()) {
    non_negative_.push_back(e);
  }
}

void Facts::AssumeBound(const AtomPtr& atom, Range range) {
  ranges_[atom] = Intersect(Interval(atom), range);
  const bool lower = range.min != kInt64Min;
  const std::vector<Expr>& args = atom->args;
  const auto pass_on = [&](const Expr& arg) {
    AssumeNonNegative(lower ? arg - range.min : range.max - arg);
  };
  if (atom->kind == Kind::kFloorDiv && args[1].is_constant()) {
    AssumeNonNegative(lower ? args[0] - args[1] * range.min
                            : args[1] * range.max + args[1] - 1 - args[0]);
  } else if (atom->kind == (lower ? Kind::kMin : Kind::kMax)) {
    std::ranges::for_each(args, pass_on);
  } else if (atom->kind == Kind::kMin || atom->kind == Kind::kMax) {
    // Some argument meets the bound; if only one can, it does.
    std::vector<Expr> able = args;
    std::erase_if(able, [&](const Expr& arg) {
      return lower ? Interval(arg).max < range.min : Interval(arg).min > range.max;
    });
    if (able.size() == 1) pass_on(able[0]);
  }
}

void Facts::AssumeEqual(const Expr& lhs, const Expr& rhs) {
  const Expr zero = Simplify(lhs - rhs);
  for (const Expr* side : {&rhs, &lhs}) {
    for (const Term& term : TermsOf(*side)) {
      const AtomPtr& atom = term.factors[0];
      const std::optional<Expr> value = SolveFor(atom, zero);
      if (!value) continue;
      if (atom->kind == Kind::kSymbol && !value->Mentions(atom->name) && !extents_.contains(atom)) {
        Eliminate(atom, *value);
        return;
      }
      // Rewriting only to smaller expressions keeps simplification finite.
      if (atom->kind != Kind::kSymbol && value->size() <= atom->size) {
        rewrites_.emplace(atom, *value);
        if (atom->kind != Kind::kMin && atom->kind != Kind::kMax) continue;
        for (const Expr& arg : atom->args) {
          AssumeNonNegative(atom->kind == Kind::kMin ? arg - *value : *value - arg);
        }
      }
    }
  }
  AssumeNonNegative(zero);
  AssumeNonNegative(-zero);
}

void Facts::Eliminate(const AtomPtr& symbol, const Expr& value) {
  // Whatever was known in terms of the symbol is taken out and assumed again without it.
  std::vector<Condition> known;
  const auto stale = [&](const Expr& e) { return e.Mentions(symbol->name); };
  std::erase_if(ranges_, [&](const auto& entry) {
    const auto& [atom, range] = entry;
    if (!stale(ExprOf(atom))) return false;
    if (range.min != kInt64Min) known.push_back(Ge(ExprOf(atom), range.min));
    if (range.max != kInt64Max) known.push_back(Le(ExprOf(atom), range.max));
    return true;
  });
  std::erase_if(rewrites_, [&](const auto& entry) {
    const auto& [atom, result] = entry;
    if (atom->kind == Kind::kSymbol || !(stale(ExprOf(atom)) || stale(result))) return false;
    known.push_back(Eq(ExprOf(atom), result));
    return true;
  });
  for (const auto& [list, relation] : {std::pair(&non_negative_, Condition::Relation::kLe),
                                       std::pair(&non_zero_, Condition::Relation::kNe)}) {
    for (const Expr& e : *list) {
      if (stale(e)) known.push_back({0, relation, e});
    }
    std::erase_if(*list, stale);
  }
  for (auto* map : {&rewrites_, &extents_}) {
    for (auto& [atom, e] : *map) e = e.Substitute(symbol->name, value);
  }
  rewrites_[symbol] = value;
  for (const Condition& condition : known) Assume(condition);
}

Range Facts::Bounds(const Expr& e) const { return Interval(Simplify(e)); }

Range Facts::Interval(const Expr& e) const {
  if (!e.valid()) return {};
  Range sum = Range::Exactly(e.constant());
  for (const Term& term : TermsOf(e)) {
    Range product = Range::Exactly(term.coefficient);
    for (const AtomPtr& factor : term.factors) product = product * Interval(factor);
    sum = sum + product;
  }
  return sum;
}

Range Facts::Interval(const AtomPtr& atom) const {
  Range range = atom->args.empty() ? Range() : Interval(atom->args[0]);
  for (size_t i = 1; i < atom->args.size(); ++i) {
    const Range arg = Interval(atom->args[i]);
    switch (atom->kind) {
      case Kind::kFloorDiv:
        range = FloorDivRange(range, arg);
        break;
      case Kind::kMod:
        range = ModRange(range, arg);
        break;
      case Kind::kMin:
        range = {std::min(range.min, arg.min), std::min(range.max, arg.max)};
        break;
      case Kind::kMax:
        range = {std::max(range.min, arg.min), std::max(range.max, arg.max)};
        break;
      default:
        range = {std::min(range.min, arg.min), std::max(range.max, arg.max)};
    }
  }
  const auto known = ranges_.find(atom);
  return known == ranges_.end() ? range : Intersect(range, known->second);
}

}  // namespace weft
