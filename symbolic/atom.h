// What an expression is made of, for code that takes one apart.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "weft/symbolic/expr.h"

namespace weft {

// What a polynomial cannot take apart.
struct Atom {
  enum class Kind : uint8_t { kSymbol, kFloorDiv, kMod, kMin, kMax, kBcast };

  // This atom's operation on other arguments.
  Expr With(absl::Span<const Expr> new_args) const;

  Kind kind = Kind::kSymbol;
  std::string name;        // Of a symbol.
  std::vector<Expr> args;  // Two for kFloorDiv and kMod; two or more, sorted, for the rest.
  int size = 1;
};

std::strong_ordering Compare(const Atom& a, const Atom& b);

struct Term {
  int64_t coefficient = 1;
  absl::InlinedVector<AtomPtr, 3> factors;  // Sorted by AtomLess; repeated for a power.
};

absl::Span<const Term> TermsOf(const Expr& e);
// The atom if that is all there is to the expression, else null.
const Atom* AsAtom(const Expr& e);
Expr ExprOf(AtomPtr atom);
// `terms` may be in any order and may repeat, but the factors of each are sorted.
Expr SumOf(int64_t constant, std::vector<Term> terms);
// Replaces each atom that is a factor of a term. It does not descend into the atoms.
Expr MapAtoms(const Expr& e, absl::FunctionRef<Expr(const AtomPtr&)> replace);

}  // namespace weft
