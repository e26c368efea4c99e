// The operations that make atoms, with the rewrites that hold for all integers.
#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/expr.h"

namespace weft {
namespace {

using Kind = Atom::Kind;

// Simplifying takes time that grows with the square of the depth.
constexpr int kMaxDepth = 128;

bool IsDeeperThan(const Atom& atom, int levels) {
  if (atom.size <= levels || atom.args.empty()) return false;
  if (levels == 0) return true;
  for (const Expr& arg : atom.args) {
    for (const Term& term : TermsOf(arg)) {
      for (const AtomPtr& factor : term.factors) {
        if (IsDeeperThan(*factor, levels - 1)) return true;
      }
    }
  }
  return false;
}

Expr MakeAtom(Kind kind, std::vector<Expr> args) {
  Atom atom = {.kind = kind, .args = std::move(args)};
  for (const Expr& arg : atom.args) {
    if (!arg.valid()) return arg;
    atom.size += arg.size();
  }
  if (IsDeeperThan(atom, kMaxDepth)) return Expr::Invalid();
  return ExprOf(std::make_shared<const Atom>(std::move(atom)));
}

// a == quotient * d + remainder, where the remainder's coefficients are smaller than d > 0.
struct Split {
  Expr quotient;
  Expr remainder;
};

Split SplitByConstant(const Expr& a, int64_t d) {
  std::vector<Term> quotient;
  std::vector<Term> remainder;
  for (const Term& term : TermsOf(a)) {
    quotient.push_back({term.coefficient / d, term.factors});
    remainder.push_back({term.coefficient % d, term.factors});
  }
  return {SumOf(FloorDivInt(a.constant(), d), std::move(quotient)),
          SumOf(ModInt(a.constant(), d), std::move(remainder))};
}

int64_t CommonFactor(const Expr& a, int64_t d) {
  for (const Term& term : TermsOf(a)) d = std::gcd(d, term.coefficient);
  return d;
}

// The term's only factor, if that is of `kind` with a constant divisor.
const Atom* DivisionByConstant(const Term& term, Kind kind) {
  const Atom& atom = *term.factors[0];
  const bool matches = term.factors.size() == 1 && atom.kind == kind && atom.args[1].is_constant();
  return matches ? &atom : nullptr;
}

// Division of a remainder of SplitByConstant.
Expr FloorDivReduced(const Expr& a, int64_t d) {
  if (a.is_constant()) return 0;
  if (const int64_t g = CommonFactor(a, d); g > 1) {
    return FloorDiv(SplitByConstant(a, g).quotient, d / g);
  }
  // A quotient that is rounded up has one form, whose numerator is positive.
  if (std::ranges::all_of(TermsOf(a), [](const Term& term) { return term.coefficient < 0; }))
    return -FloorDiv(d - 1 - a, d);
  // (x//c + rest)//d is (x + c*rest)//(c*d).
  for (const Term& term : TermsOf(a)) {
    const Atom* inner = DivisionByConstant(term, Kind::kFloorDiv);
    if (inner == nullptr || term.coefficient != 1) continue;
    const Expr& c = inner->args[1];
    Expr stacked = FloorDiv(inner->args[0] + c * (a - ExprOf(term.factors[0])), c * d);
    if (stacked.valid()) return stacked;
  }
  return MakeAtom(Kind::kFloorDiv, {a, d});
}

Expr ModReduced(const Expr& a, int64_t d) {
  if (a.is_constant()) return a;
  if (const int64_t g = CommonFactor(a, d); g > 1) {
    const Split split = SplitByConstant(a, g);
    return Mod(split.quotient, d / g) * g + split.remainder;
  }
  // Modulo d, x%c is x when d divides c.
  for (const Term& term : TermsOf(a)) {
    const Atom* inner = DivisionByConstant(term, Kind::kMod);
    if (inner == nullptr || inner->args[1].constant() % d != 0) continue;
    return Mod(a + (inner->args[0] - ExprOf(term.factors[0])) * term.coefficient, d);
  }
  return MakeAtom(Kind::kMod, {a, d});
}

// The sorted, distinct operands of an associative, commutative and idempotent operation.
std::vector<Expr> Flatten(Kind kind, const Expr& a, const Expr& b, int64_t identity) {
  std::vector<Expr> args;
  for (const Expr* e : {&a, &b}) {
    if (const Atom* atom = AsAtom(*e); atom != nullptr && atom->kind == kind) {
      args.insert(args.end(), atom->args.begin(), atom->args.end());
    } else if (*e != identity) {
      args.push_back(*e);
    }
  }
  std::ranges::sort(args);
  args.erase(std::unique(args.begin(), args.end()), args.end());
  if (args.empty()) args.emplace_back(identity);
  return args;
}

bool SameTerms(const Expr& a, const Expr& b) {
  const auto terms = [](const Expr& e) { return SumOf(0, {TermsOf(e).begin(), TermsOf(e).end()}); };
  return terms(a) == terms(b);
}

Expr Extremum(Kind kind, const Expr& a, const Expr& b) {
  if (!a.valid() || !b.valid()) return Expr::Invalid();
  std::vector<Expr> kept;
  // Arguments that differ by a constant are neighbours, in rising order.
  for (Expr& arg : Flatten(kind, a, b, kind == Kind::kMin ? kInt64Max : kInt64Min)) {
    if (kept.empty() || !SameTerms(kept.back(), arg)) {
      kept.push_back(std::move(arg));
    } else if (kind == Kind::kMax) {
      kept.back() = std::move(arg);
    }
  }
  return kept.size() == 1 ? kept[0] : MakeAtom(kind, std::move(kept));
}

}  // namespace

Expr FloorDiv(const Expr& a, const Expr& b) {
  if (!a.valid() || !b.valid() || b == 0) return Expr::Invalid();
  if (!b.is_constant()) return MakeAtom(Kind::kFloorDiv, {a, b});
  if (b.constant() < 0) return FloorDiv(-a, -b);
  const Split split = SplitByConstant(a, b.constant());
  return split.quotient + FloorDivReduced(split.remainder, b.constant());
}

Expr Mod(const Expr& a, const Expr& b) {
  if (!a.valid() || !b.valid() || b == 0) return Expr::Invalid();
  if (!b.is_constant()) return MakeAtom(Kind::kMod, {a, b});
  if (b.constant() < 0) return -Mod(-a, -b);
  return ModReduced(SplitByConstant(a, b.constant()).remainder, b.constant());
}

Expr CeilDiv(const Expr& a, const Expr& b) { return FloorDiv(a + b - 1, b); }
Expr Min(const Expr& a, const Expr& b) { return Extremum(Kind::kMin, a, b); }
Expr Max(const Expr& a, const Expr& b) { return Extremum(Kind::kMax, a, b); }

Expr Bcast(const Expr& a, const Expr& b) {
  if (!a.valid() || !b.valid()) return Expr::Invalid();
  std::vector<Expr> args = Flatten(Kind::kBcast, a, b, 1);
  // Constants sort first, and the greater one wins.
  if (args.size() > 1 && args[1].is_constant()) args.erase(args.begin());
  return args.size() == 1 ? args[0] : MakeAtom(Kind::kBcast, std::move(args));
}

Expr Atom::With(absl::Span<const Expr> new_args) const {
  Expr (*apply)(const Expr&, const Expr&) = nullptr;
  switch (kind) {
    case Kind::kSymbol:
      return Expr::Symbol(name);
    case Kind::kFloorDiv:
      apply = FloorDiv;
      break;
    case Kind::kMod:
      apply = Mod;
      break;
    case Kind::kMin:
      apply = Min;
      break;
    case Kind::kMax:
      apply = Max;
      break;
    case Kind::kBcast:
      apply = Bcast;
      break;
  }
  Expr result = new_args[0];
  for (const Expr& arg : new_args.subspan(1)) result = apply(result, arg);
  return result;
}

}  // namespace weft
