// Checks of dims that are made again and again.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/signature.h"

namespace weft {

class Checker {
 public:
  Checker() = default;
  // `checks` outlive it.
  explicit Checker(absl::Span<const Check> checks) : checks_(checks) {
    std::vector<Expr> sides;
    for (const Check& check : checks)
      sides.insert(sides.end(), {check.condition.lhs, check.condition.rhs});
    sides_ = Evaluator(sides);
  }

  // As RunChecks.
  absl::Status Run(const Bindings& dims) const {
    const absl::StatusOr<std::vector<int64_t>> sides = sides_.Evaluate(dims);
    bool hold = sides.ok();
    for (size_t i = 0; i < checks_.size() && hold; ++i)
      hold = Holds((*sides)[2 * i], checks_[i].condition.relation, (*sides)[2 * i + 1]);
    return hold ? absl::OkStatus() : RunChecks(checks_, dims);
  }

 private:
  absl::Span<const Check> checks_;
  Evaluator sides_;
};

}  // namespace weft
