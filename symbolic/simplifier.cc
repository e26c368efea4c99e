// The rewrites that need ranges or assumed equalities.
#include "weft/symbolic/simplifier.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/piecewise.h"
#include "weft/symbolic/range_arithmetic.h"

namespace weft {
namespace {

using Kind = Atom::Kind;

// a == quotient * divisor + remainder
struct Division {
  Expr quotient;
  Expr remainder;
};

std::optional<Term> DivideExactly(const Term& a, const Term& b) {
  if (!CanDivide(a.coefficient, b.coefficient) || a.coefficient % b.coefficient != 0 ||
      !std::ranges::includes(a.factors, b.factors, AtomLess())) {
    return std::nullopt;
  }
  Term quotient = {a.coefficient / b.coefficient, {}};
  std::ranges::set_difference(a.factors, b.factors, std::back_inserter(quotient.factors),
                              AtomLess());
  return quotient;
}

Term LeadingTerm(const Expr& e) { return e.is_constant() ? Term{e.constant(), {}} : TermsOf(e)[0]; }

// Polynomial long division.
Division Divide(const Expr& a, const Expr& divisor) {
  const Term lead = LeadingTerm(divisor);
  Division result = {0, a};
  for (int round = 0; round < 8; ++round) {
    std::vector<Term> terms;
    for (const Term& term : TermsOf(result.remainder)) {
      if (auto quotient = DivideExactly(term, lead)) terms.push_back(*std::move(quotient));
    }
    if (terms.empty()) break;
    const Expr step = SumOf(0, std::move(terms));
    result = {result.quotient + step, result.remainder - step * divisor};
  }
  return result.quotient.valid() && result.remainder.valid() ? result : Division{0, a};
}

}  // namespace

class Simplifier {
 public:
  Simplifier(const Facts& facts, SimplifiedAtoms& done) : facts_(facts), done_(done) {}

  Expr Simplify(const Expr& e) {
    if (TermsOf(e).empty()) return e;
    const Expr result = Recombine(MapAtoms(e, [&](const AtomPtr& a) { return SimplifyAtom(a); }));
    if (!result.valid()) return e;
    return ShortenPiecewise(result, [&](const Expr& axis) { return facts_.Interval(axis); });
  }

 private:
  Expr SimplifyAtom(const AtomPtr& atom) {
    if (const auto done = done_.find(atom); done != done_.end()) return done->second;
    // Until it is done, an atom stands for itself; that cuts any cycle among the rewrites.
    done_.emplace(atom, ExprOf(atom));
    return done_[atom] = Rewrite(atom);
  }

  Expr Rewrite(const AtomPtr& atom) {
    if (const auto rewrite = facts_.rewrites_.find(atom); rewrite != facts_.rewrites_.end()) {
      return Simplify(rewrite->second);
    }
    if (const Range range = facts_.Interval(atom); range.min == range.max) return range.min;
    if (atom->kind == Kind::kSymbol) return ExprOf(atom);
    std::vector<Expr> args = atom->args;
    for (Expr& arg : args) arg = Simplify(arg);
    Expr result;
    if (args != atom->args) {
      result = atom->With(args);
    } else if (atom->kind == Kind::kFloorDiv || atom->kind == Kind::kMod) {
      result = SimplifyDivision(*atom);
    } else {
      result = atom->With(atom->kind == Kind::kBcast ? BcastWinners(args) : Undominated(*atom));
    }
    return result == ExprOf(atom) ? ExprOf(atom) : Simplify(result);
  }

  bool Below(const Expr& e, const Expr& limit) const {
    return facts_.IsNonNegative(e) && facts_.IsNonNegative(limit - 1 - e);
  }

  Expr SimplifyDivision(const Atom& atom) const {
    const bool is_mod = atom.kind == Kind::kMod;
    const Expr& d = atom.args[1];
    if (!facts_.IsNonNegative(d - 1)) return atom.With(atom.args);
    const auto [quotient, rest] = Divide(atom.args[0], d);
    if (Below(rest, d)) return is_mod ? rest : quotient;
    if (TermsOf(d).size() + (d.constant() != 0 ? 1 : 0) > 1) return atom.With(atom.args);
    // With 0 <= low < g, (g*high + low) // (g*e) is high // e.
    const Term divisor = LeadingTerm(d);
    for (const Term& term : TermsOf(rest)) {
      if (term.coefficient == kInt64Min || divisor.coefficient == kInt64Min) continue;
      Term common = {std::gcd(term.coefficient, divisor.coefficient), {}};
      std::ranges::set_intersection(term.factors, divisor.factors,
                                    std::back_inserter(common.factors), AtomLess());
      const Expr g = SumOf(0, {common});
      if (g == 1) continue;
      auto [high, low] = Divide(rest, g);
      if (g.is_constant()) {
        const int64_t carry = FloorDivInt(low.constant(), g.constant());
        high = high + carry;
        low = low - g * carry;
      }
      const std::optional<Term> cofactor = DivideExactly(divisor, common);
      if (!cofactor || !Below(low, g)) continue;
      const Expr e = SumOf(0, {*cofactor});
      return is_mod ? g * Mod(high, e) + low : quotient + FloorDiv(high, e);
    }
    return is_mod ? Mod(rest, d) : quotient + FloorDiv(rest, d);
  }

  std::vector<Expr> Undominated(const Atom& atom) const {
    std::vector<Expr> args = atom.args;
    for (size_t i = args.size(); i-- > 0;) {
      const auto beats = [&](const Expr& other) {
        return &other != &args[i] &&
               facts_.IsNonNegative(atom.kind == Kind::kMin ? args[i] - other : other - args[i]);
      };
      if (std::ranges::any_of(args, beats)) args.erase(args.begin() + static_cast<ptrdiff_t>(i));
    }
    return args;
  }

  // An argument above 1 that no other exceeds decides a broadcast.
  std::vector<Expr> BcastWinners(const std::vector<Expr>& args) const {
    for (const Expr& arg : args) {
      const auto covers = [&](const Expr& other) { return facts_.IsNonNegative(arg - other); };
      if (facts_.IsNonNegative(arg - 2) && std::ranges::all_of(args, covers)) return {arg};
    }
    return args;
  }

  // Uses a == d*(a//d) + a%d wherever that makes the expression smaller.
  Expr Recombine(const Expr& e) {
    for (const Term& term : TermsOf(e)) {
      for (const AtomPtr& atom : term.factors) {
        const Expr candidate = Recombined(e, term, atom);
        if (candidate.valid() && candidate.size() < e.size()) return Recombine(candidate);
      }
    }
    return e;
  }

  Expr Recombined(const Expr& e, const Term& term, const AtomPtr& atom) {
    if (atom->kind == Kind::kMod && TermsOf(e).size() > 1) {
      const Expr& a = atom->args[0];
      const Expr& d = atom->args[1];
      const auto with = [&](const Expr& expanded) {
        return MapAtoms(e, [&](const AtomPtr& f) {
          return std::is_eq(Compare(*f, *atom)) ? expanded : ExprOf(f);
        });
      };
      // An odd number is as far from the even one above it as from the one below.
      if (d == 2) {
        Expr upwards = with(2 * Simplify(CeilDiv(a, 2)) - a);
        if (upwards.valid() && upwards.size() < e.size()) return upwards;
      }
      return with(a - d * Simplify(FloorDiv(a, d)));
    }
    if (atom->kind == Kind::kFloorDiv && !facts_.rewrites_.empty()) {
      const Expr& a = atom->args[0];
      const Expr& d = atom->args[1];
      const Expr multiple = d * ExprOf(atom);
      if (TermsOf(multiple).size() != 1) return e;
      const std::optional<Term> scale = DivideExactly(term, TermsOf(multiple)[0]);
      if (scale && Simplify(Mod(a, d)) == 0) return e + SumOf(0, {*scale}) * (a - multiple);
    }
    return e;
  }

  const Facts& facts_;
  SimplifiedAtoms& done_;
};

Expr SimplifyRemembering(const Facts& facts, const Expr& e, SimplifiedAtoms& done) {
  return Simplifier(facts, done).Simplify(e);
}

Expr Facts::Simplify(const Expr& e) const {
  SimplifiedAtoms done;
  return SimplifyRemembering(*this, e, done);
}

}  // namespace weft
