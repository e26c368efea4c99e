// The functions that kernels bring with them, where a driver's own are slow, wrong or missing.
#pragma once

#include <string>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

// Adds the function for `op` to the prelude and returns its name, or returns nothing if OpenCL's
// own operator or built-in serves.
std::string LibraryFunction(Code& code, ir::Op op, DType dtype, int lanes);

}  // namespace weft::compiler
