// Conditions that are joined by `and` and `or`.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "weft/symbolic/condition.h"

namespace weft {

class Formula {
 public:
  enum class Kind : uint8_t { kCondition, kAnd, kOr };

  // NOLINTNEXTLINE(google-explicit-constructor): a condition is the simplest formula.
  Formula(Condition condition) : condition_(std::move(condition)) {}

  Kind kind() const { return kind_; }
  // Of a kCondition.
  const Condition& condition() const { return condition_; }
  // Of the others: two or more, none of the same kind as this.
  const std::vector<Formula>& parts() const { return parts_; }

  // These go by structure.
  bool operator==(const Formula&) const = default;
  size_t Hash() const;
  template <typename H>
  friend H AbslHashValue(H state, const Formula& formula) {
    return H::combine(std::move(state), formula.Hash());
  }

  friend Formula And(Formula a, Formula b);
  friend Formula Or(Formula a, Formula b);

 private:
  static Formula Join(Kind kind, Formula a, Formula b);

  Kind kind_ = Kind::kCondition;
  Condition condition_;
  std::vector<Formula> parts_;
};

Formula And(Formula a, Formula b);
Formula Or(Formula a, Formula b);
Formula Not(const Formula& formula);

}  // namespace weft

template <>
struct std::hash<weft::Formula> {
  size_t operator()(const weft::Formula& formula) const { return formula.Hash(); }
};
