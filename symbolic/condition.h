// Comparisons between expressions.
#pragma once

#include <cstdint>
#include <utility>

#include "weft/symbolic/expr.h"

namespace weft {

struct Condition {
  enum class Relation : uint8_t { kEq, kNe, kLe, kLt };

  Expr lhs;
  Relation relation = Relation::kEq;
  Expr rhs;

  bool operator==(const Condition&) const = default;
  size_t Hash() const { return (lhs.Hash() * 4 + static_cast<size_t>(relation)) * 31 + rhs.Hash(); }
  template <typename H>
  friend H AbslHashValue(H state, const Condition& condition) {
    return H::combine(std::move(state), condition.Hash());
  }
};

inline Condition Eq(Expr a, Expr b) {
  return {std::move(a), Condition::Relation::kEq, std::move(b)};
}
inline Condition Ne(Expr a, Expr b) {
  return {std::move(a), Condition::Relation::kNe, std::move(b)};
}
inline Condition Le(Expr a, Expr b) {
  return {std::move(a), Condition::Relation::kLe, std::move(b)};
}
inline Condition Lt(Expr a, Expr b) {
  return {std::move(a), Condition::Relation::kLt, std::move(b)};
}
inline Condition Ge(Expr a, Expr b) { return Le(std::move(b), std::move(a)); }
inline Condition Gt(Expr a, Expr b) { return Lt(std::move(b), std::move(a)); }

inline Condition Not(const Condition& c) {
  switch (c.relation) {
    case Condition::Relation::kEq:
      return Ne(c.lhs, c.rhs);
    case Condition::Relation::kNe:
      return Eq(c.lhs, c.rhs);
    case Condition::Relation::kLe:
      return Gt(c.lhs, c.rhs);
    default:
      return Ge(c.lhs, c.rhs);
  }
}

inline bool Holds(int64_t lhs, Condition::Relation relation, int64_t rhs) {
  switch (relation) {
    case Condition::Relation::kEq:
      return lhs == rhs;
    case Condition::Relation::kNe:
      return lhs != rhs;
    case Condition::Relation::kLe:
      return lhs <= rhs;
    case Condition::Relation::kLt:
      return lhs < rhs;
  }
  return false;
}

}  // namespace weft

template <>
struct std::hash<weft::Condition> {
  size_t operator()(const weft::Condition& condition) const { return condition.Hash(); }
};
