// Shortens nests of min, max and bcast, such as slicing and padding one axis again and again make.
#pragma once

#include "absl/functional/function_ref.h"
#include "weft/symbolic/expr.h"
#include "weft/symbolic/range.h"

namespace weft {

// If all the choices in `e` turn on the value of one expression, whose range `bounds` gives, `e` is
// a chain of straight pieces along it. This returns the same function as one line, the extreme of
// two, or a line between two others, where that is possible and shorter. Otherwise it returns `e`.
Expr ShortenPiecewise(const Expr& e, absl::FunctionRef<Range(const Expr&)> bounds);

}  // namespace weft
