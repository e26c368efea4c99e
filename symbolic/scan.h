// Reads expressions out of longer text.
#pragma once

#include "absl/status/statusor.h"
#include "weft/support/scanner.h"
#include "weft/symbolic/condition.h"
#include "weft/symbolic/expr.h"

namespace weft {

// These read as much as they can, for formats that contain expressions.
absl::StatusOr<Expr> ScanExpr(Scanner& scanner);
absl::StatusOr<Condition> ScanCondition(Scanner& scanner);

}  // namespace weft
