// Complex numbers in kernels.
#pragma once

#include "weft/compiler/codegen/values.h"

namespace weft::compiler {

struct Complex {
  Val real;
  Val imaginary;
};

// A variable with one lane.
Complex ComplexZero(Code& code, DType dtype);
void Assign(Code& code, const Complex& variable, const Complex& value);

Complex Sum(Code& code, const Complex& a, const Complex& b);
Complex Difference(Code& code, const Complex& a, const Complex& b);
Complex Multiply(Code& code, const Complex& a, const Complex& b);
Complex Conjugate(Code& code, const Complex& a);
// exp(-pi * i * half_turns), for up to a few turns.
Complex Clockwise(Code& code, const Val& half_turns);

}  // namespace weft::compiler
