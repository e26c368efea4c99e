// Spells values, and the elementwise ops on them, in OpenCL C.
//
// Halves are computed as floats. A bool is an int: 0 or 1 alone, and 0 or -1 in a vector, as
// OpenCL's comparisons give them.
#pragma once

#include <string>
#include <vector>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

// "float8"
std::string RegisterType(DType dtype, int lanes = 1);
// "8", or nothing for one lane.
std::string Width(int lanes);

Val Literal(const HostTensor& scalar);
Val Literal(DType dtype, double value);
// The text of `value` with `lanes` lanes.
std::string Spread(const Val& value, int lanes);

Val Lane(const Val& value, int lane);
// The same for a lane that only the kernel knows, by selects and not through memory.
Val PickLane(Code& code, const Val& value, const Expr& lane);

// The same float, held as a half. Spread, Lane, Variable, Assign and MultiplyAdd keep it so, and
// Apply and stores widen it.
Val Narrow(Code& code, const Val& value);
Val Widen(const Val& value);

// A named constant.
Val Let(Code& code, DType dtype, int lanes, const std::string& text);
// A variable that Assign can change.
Val Variable(Code& code, const Val& initial, int lanes);
void Assign(Code& code, const Val& variable, const Val& value);
// variable += a * b, which a driver may fuse.
void MultiplyAdd(Code& code, const Val& variable, const Val& a, const Val& b);
// Adds lane i of `scalars` times `vectors[i]`, for each i. With `as_halves`, a device that has half
// arithmetic sums these few products in it; the variable stays a float.
void AddProducts(Code& code, const Val& variable, const Val& scalars,
                 const std::vector<Val>& vectors, bool as_halves = false);

// `dtype` is that of the result. With `exact`, a result that a float can hold is given exactly, on
// any device.
Val Apply(Code& code, ir::Op op, DType dtype, std::vector<Val> operands, bool exact = false);
// Folds the lanes of `value` with a binary op.
Val FoldLanes(Code& code, ir::Op op, Val value);

}  // namespace weft::compiler
