// Polynomial arithmetic. The operations that make atoms are in atoms.cc.
#include "weft/symbolic/expr.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"

namespace weft {
namespace {

std::strong_ordering CompareFactors(const Term& a, const Term& b) {
  // Higher degrees come first, which makes this a monomial order that long division can use.
  if (a.factors.size() != b.factors.size()) return b.factors.size() <=> a.factors.size();
  for (size_t i = 0; i < a.factors.size(); ++i) {
    if (auto order = Compare(*a.factors[i], *b.factors[i]); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

Expr Scale(const Expr& e, int64_t factor) {
  int64_t constant = 0;
  bool overflows = __builtin_mul_overflow(e.constant(), factor, &constant);
  std::vector<Term> terms(TermsOf(e).begin(), TermsOf(e).end());
  for (Term& term : terms)
    overflows |= __builtin_mul_overflow(term.coefficient, factor, &term.coefficient);
  return overflows ? Expr::Invalid() : SumOf(constant, std::move(terms));
}

// The terms of `e`, with its constant as one that has no factors.
std::vector<Term> AllTerms(const Expr& e) {
  std::vector<Term> terms(TermsOf(e).begin(), TermsOf(e).end());
  if (e.constant() != 0) terms.push_back({e.constant(), {}});
  return terms;
}

}  // namespace

std::strong_ordering Compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  if (a.kind != b.kind) return a.kind <=> b.kind;
  return a.kind == Atom::Kind::kSymbol ? a.name <=> b.name : a.args <=> b.args;
}

std::strong_ordering operator<=>(const Expr& a, const Expr& b) {
  if (a.size_ != b.size_) return a.size_ <=> b.size_;
  if (a.terms_ != b.terms_) {
    const auto x = TermsOf(a);
    const auto y = TermsOf(b);
    if (x.size() != y.size()) return x.size() <=> y.size();
    for (size_t i = 0; i < x.size(); ++i) {
      if (auto order = CompareFactors(x[i], y[i]); std::is_neq(order)) return order;
      if (x[i].coefficient != y[i].coefficient) return x[i].coefficient <=> y[i].coefficient;
    }
  }
  return a.constant_ <=> b.constant_;
}

size_t Expr::Hash() const {
  uint64_t hash = MixHash(size_, constant_);
  for (const Term& term : TermsOf(*this)) {
    hash = MixHash(hash, term.coefficient);
    for (const AtomPtr& atom : term.factors) {
      hash = MixHash(hash, std::hash<std::string>()(atom->name) + static_cast<size_t>(atom->kind));
      for (const Expr& arg : atom->args) hash = MixHash(hash, arg.Hash());
    }
  }
  return hash;
}

bool AtomLess::operator()(const AtomPtr& a, const AtomPtr& b) const {
  return std::is_lt(Compare(*a, *b));
}

Expr ExprOf(AtomPtr atom) { return SumOf(0, {Term{1, {std::move(atom)}}}); }

Expr Expr::Symbol(absl::string_view name) {
  return ExprOf(std::make_shared<const Atom>(Atom{.name = std::string(name)}));
}

Expr Expr::Invalid() {
  Expr invalid;
  invalid.size_ = 0;
  return invalid;
}

Expr SumOf(int64_t constant, std::vector<Term> terms) {
  std::ranges::sort(terms, [](auto& a, auto& b) { return std::is_lt(CompareFactors(a, b)); });
  Expr sum(constant);
  auto kept = terms.begin();  // Those before it are merged.
  for (Term& term : terms) {
    int64_t* total = nullptr;
    if (term.factors.empty()) {
      total = &sum.constant_;
    } else if (kept != terms.begin() && std::is_eq(CompareFactors(kept[-1], term))) {
      total = &kept[-1].coefficient;
    }
    if (total == nullptr) {
      if (&*kept != &term) *kept = std::move(term);
      ++kept;
    } else if (__builtin_add_overflow(*total, term.coefficient, total)) {
      return Expr::Invalid();
    }
  }
  terms.erase(kept, terms.end());
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  for (const Term& term : terms) {
    for (const AtomPtr& factor : term.factors) sum.size_ += factor->size;
    if (sum.size_ > Expr::kMaxSize) return Expr::Invalid();
  }
  if (terms.empty()) return sum;
  if (terms.capacity() > 2 * terms.size()) terms.shrink_to_fit();
  sum.terms_ = std::make_shared<const std::vector<Term>>(std::move(terms));
  return sum;
}

absl::Span<const Term> TermsOf(const Expr& e) {
  return e.terms_ == nullptr ? absl::Span<const Term>() : *e.terms_;
}

std::optional<int64_t> Expr::AsConstant() const {
  return is_constant() ? std::optional(constant_) : std::nullopt;
}

const Atom* AsAtom(const Expr& e) {
  if (e.constant() != 0 || TermsOf(e).size() != 1) return nullptr;
  const Term& term = TermsOf(e)[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

const std::string& Expr::name() const { return AsAtom(*this)->name; }

bool Expr::Mentions(absl::string_view symbol) const {
  for (const Term& term : TermsOf(*this)) {
    for (const AtomPtr& atom : term.factors) {
      if (atom->kind == Atom::Kind::kSymbol && atom->name == symbol) return true;
      for (const Expr& arg : atom->args) {
        if (arg.Mentions(symbol)) return true;
      }
    }
  }
  return false;
}

void Expr::CollectSymbols(std::set<std::string>& symbols) const {
  for (const Term& term : TermsOf(*this)) {
    for (const AtomPtr& atom : term.factors) {
      if (atom->kind == Atom::Kind::kSymbol) symbols.insert(atom->name);
      for (const Expr& arg : atom->args) arg.CollectSymbols(symbols);
    }
  }
}

Expr MapAtoms(const Expr& e, absl::FunctionRef<Expr(const AtomPtr&)> replace) {
  std::vector<Term> mapped;
  bool changed = false;
  for (const Term& term : TermsOf(e)) {
    Term kept = {term.coefficient, {}};
    Expr replaced = 1;
    for (const AtomPtr& atom : term.factors) {
      const Expr replacement = replace(atom);
      if (AsAtom(replacement) == atom.get()) {
        kept.factors.push_back(atom);
      } else {
        replaced = replaced * replacement;
      }
    }
    if (kept.factors.size() == term.factors.size()) {
      mapped.push_back(std::move(kept));
      continue;
    }
    changed = true;
    const Expr product = SumOf(0, {std::move(kept)}) * replaced;
    if (!product.valid()) return product;
    std::ranges::move(AllTerms(product), std::back_inserter(mapped));
  }
  return changed ? SumOf(e.constant(), std::move(mapped)) : e;
}

bool Expr::IsSymbol() const {
  return AsAtom(*this) != nullptr && AsAtom(*this)->kind == Atom::Kind::kSymbol;
}

Expr Expr::Substitute(const std::map<std::string, Expr>& values) const {
  return MapAtoms(*this, [&](const AtomPtr& atom) {
    if (atom->kind == Atom::Kind::kSymbol) {
      const auto found = values.find(atom->name);
      return found != values.end() ? found->second : ExprOf(atom);
    }
    std::vector<Expr> args = atom->args;
    for (Expr& arg : args) arg = arg.Substitute(values);
    return atom->With(args);
  });
}

Expr Expr::Substitute(absl::string_view symbol, const Expr& value) const {
  if (!Mentions(symbol)) return *this;
  return MapAtoms(*this, [&](const AtomPtr& atom) {
    if (atom->kind == Atom::Kind::kSymbol) return atom->name == symbol ? value : ExprOf(atom);
    std::vector<Expr> args = atom->args;
    for (Expr& arg : args) arg = arg.Substitute(symbol, value);
    return atom->With(args);
  });
}

Expr operator+(const Expr& a, const Expr& b) {
  int64_t constant = 0;
  if (!a.valid() || !b.valid() || __builtin_add_overflow(a.constant(), b.constant(), &constant)) {
    return Expr::Invalid();
  }
  if (a.is_constant() && b.is_constant()) return constant;
  if (a == 0) return b;
  if (b == 0) return a;
  std::vector<Term> terms;
  terms.reserve(TermsOf(a).size() + TermsOf(b).size());
  for (const Expr* part : {&a, &b})
    terms.insert(terms.end(), TermsOf(*part).begin(), TermsOf(*part).end());
  return SumOf(constant, std::move(terms));
}

Expr operator*(const Expr& a, const Expr& b) {
  if (!a.valid() || !b.valid()) return Expr::Invalid();
  if (a == 1) return b;
  if (b == 1) return a;
  if (a.is_constant()) return Scale(b, a.constant());
  if (b.is_constant()) return Scale(a, b.constant());
  if (TermsOf(a).size() * TermsOf(b).size() > Expr::kMaxSize) return Expr::Invalid();
  const std::vector<Term> right = AllTerms(b);
  std::vector<Term> terms;
  for (const Term& x : AllTerms(a)) {
    for (const Term& y : right) {
      Term& term = terms.emplace_back();
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient)) {
        return Expr::Invalid();
      }
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), AtomLess());
    }
  }
  return SumOf(0, std::move(terms));
}

Expr operator-(const Expr& a) { return a * -1; }
Expr operator-(const Expr& a, const Expr& b) { return a + -b; }

Expr Product(absl::Span<const Expr> factors) {
  Expr product = 1;
  for (const Expr& factor : factors) product = product * factor;
  return product;
}

}  // namespace weft
