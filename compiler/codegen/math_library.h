// The functions that kernels bring with them, where a driver's own are slow, wrong or missing.
#pragma once

#include <string>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

// Adds the function for `op` to the prelude and returns its name, or returns nothing if OpenCL's
// own operator or built-in serves. Those may be a few units off in the last place, which `exact`
// rules out for a result that a float can hold.
std::string LibraryFunction(Code& code, ir::Op op, DType dtype, int lanes, bool exact);

// The same for a function from floats to the nearest halves, as floats.
std::string RoundToHalfFunction(Code& code, int lanes);
// The same for e to a power of at most 0. Its error is small beside 1, but not beside the result.
std::string ExpOfNegativeFunction(Code& code, int lanes);

}  // namespace weft::compiler
