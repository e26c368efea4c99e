// The text form of expressions and conditions.
//
// It is Python's: `+ - * // %`, comparisons, `and`, `or`, parentheses, and min(), max() and
// bcast(). A symbol whose name is not an identifier stands in double quotes.
#pragma once

#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/symbolic/condition.h"
#include "weft/symbolic/expr.h"
#include "weft/symbolic/formula.h"

namespace weft {

std::string ToString(const Expr& e);
std::string ToString(const Condition& condition);
std::string ToString(const Formula& formula);
// "[batch, 3, 2*n]"
std::string ToString(absl::Span<const Expr> list);
std::ostream& operator<<(std::ostream& out, const Expr& e);

// These read all of `text`.
absl::StatusOr<Expr> ParseExpr(absl::string_view text);
absl::StatusOr<Condition> ParseCondition(absl::string_view text);
absl::StatusOr<Formula> ParseFormula(absl::string_view text);

}  // namespace weft
