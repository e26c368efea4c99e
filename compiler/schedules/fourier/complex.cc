#include "weft/compiler/schedules/fourier/complex.h"

#include <algorithm>

#include "absl/strings/substitute.h"

namespace weft::compiler {
namespace {

// In the formulas, $0 and $1 are the parts of `a`, and $2 and $3 those of `b`.
Complex ByFormulas(Code& code, const char* real, const char* imaginary, const Complex& a,
                   const Complex& b) {
  const int lanes = std::max(a.real.lanes, b.real.lanes);
  const auto part = [&](const char* formula) {
    return Let(code, a.real.dtype, lanes,
               absl::Substitute(formula, Spread(a.real, lanes), Spread(a.imaginary, lanes),
                                Spread(b.real, lanes), Spread(b.imaginary, lanes)));
  };
  return {part(real), part(imaginary)};
}

}  // namespace

Complex ComplexZero(Code& code, DType dtype) {
  return {Variable(code, Literal(dtype, 0), 1), Variable(code, Literal(dtype, 0), 1)};
}

void Assign(Code& code, const Complex& variable, const Complex& value) {
  Assign(code, variable.real, value.real);
  Assign(code, variable.imaginary, value.imaginary);
}

Complex Sum(Code& code, const Complex& a, const Complex& b) {
  return ByFormulas(code, "$0 + $2", "$1 + $3", a, b);
}

Complex Difference(Code& code, const Complex& a, const Complex& b) {
  return ByFormulas(code, "$0 - $2", "$1 - $3", a, b);
}

Complex Multiply(Code& code, const Complex& a, const Complex& b) {
  return ByFormulas(code, "$0 * $2 - $1 * $3", "$0 * $3 + $1 * $2", a, b);
}

Complex Conjugate(Code& code, const Complex& a) { return ByFormulas(code, "$0", "-$1", a, a); }

Complex Clockwise(Code& code, const Val& half_turns) {
  const Complex angle = {half_turns, half_turns};
  return ByFormulas(code, "cospi($0)", "-sinpi($0)", angle, angle);
}

}  // namespace weft::compiler
