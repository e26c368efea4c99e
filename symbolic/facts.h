// What is known about symbols, and what follows from it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "weft/symbolic/condition.h"
#include "weft/symbolic/expr.h"
#include "weft/symbolic/formula.h"
#include "weft/symbolic/range.h"

namespace weft {

enum class Truth : uint8_t { kFalse, kTrue, kUnknown };

// A set of assumptions. A symbol of which nothing is assumed may be any integer. Every answer holds
// wherever the assumptions do and the expression has a value. Proofs cover linear inequalities and
// congruences, over quotients and extremes too, and some products; what cannot be shown with a
// fixed effort is unknown. Const methods may be called from several threads.
class Facts {
 public:
  // An equality that can be solved for a symbol removes that symbol from simplified expressions;
  // given the choice, one on the right-hand side goes.
  void Assume(const Condition& condition);
  void Assume(const Formula& formula);
  // Assumes 0 <= index < extent for a symbol that `extent` does not depend on. Unlike Assume, this
  // takes part in proofs about products, such as index*n + n <= extent*n.
  void AssumeIndex(const Expr& index, const Expr& extent);

  Expr Simplify(const Expr& e) const;
  Range Bounds(const Expr& e) const;
  Truth Prove(const Condition& condition) const;
  Truth Prove(const Formula& formula) const;
  bool Proves(const Condition& condition) const;
  bool Proves(const Formula& formula) const;

 private:
  friend class Prover;
  friend class Refuter;
  friend class SamplePoint;
  friend class Simplifier;

  // These take simplified expressions.
  Range Interval(const Expr& e) const;
  Range Interval(const AtomPtr& atom) const;
  bool IsNonNegative(const Expr& e) const;
  bool HasCounterexample(const Condition& condition) const;
  // Whether the formula cannot hold. It is far slower than IsNonNegative, and shows far more.
  bool Refutes(const Formula& formula) const;
  void AssumeNonNegative(const Expr& e);
  void AssumeBound(const AtomPtr& atom, Range range);
  void AssumeEqual(const Expr& lhs, const Expr& rhs);
  void Eliminate(const AtomPtr& symbol, const Expr& value);

  std::map<AtomPtr, Range, AtomLess> ranges_;
  std::map<AtomPtr, Expr, AtomLess> extents_;
  std::map<AtomPtr, Expr, AtomLess> rewrites_;
  std::vector<Expr> non_negative_;
  std::vector<Expr> non_zero_;
  std::vector<Formula> alternatives_;  // Each is an `or`.
};

}  // namespace weft
