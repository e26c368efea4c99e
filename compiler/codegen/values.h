// Spells values, and the elementwise ops on them, in OpenCL C.
//
// Halves are computed as floats. A bool is an int: 0 or 1 alone, and 0 or -1 in a vector, as
// OpenCL's comparisons give them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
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
Val Apply(Code& code, ir::Op op, DType dtype, const std::vector<Val>& operands, bool exact = false);
// Folds the lanes of `value` with a binary op.
Val FoldLanes(Code& code, ir::Op op, Val value);

// A private array, through which values pass between vector and scalar code, and between unrolled
// code and loops.
class Scratch {
 public:
  Scratch(Code& code, DType dtype, int lanes, int vectors = 1)
      : Scratch(code, dtype, lanes, vectors, false) {}
  // One in local memory, which the work-group shares.
  static Scratch Local(Code& code, DType dtype, int lanes, int vectors) {
    return {code, dtype, lanes, vectors, true};
  }

  // A position counts vectors for a value with lanes, and elements for one without.
  void Write(const std::string& position, const Val& value);
  Val Read(const std::string& position, int lanes);
  // These take the position of an element, which may vary by lane. Not for bools.
  void WriteAt(const Expr& element, const Val& value);
  Val ReadAt(const Expr& element);
  void Fill(const Val& scalar);

 private:
  Scratch(Code& code, DType dtype, int lanes, int vectors, bool local);
  std::string Place(const std::string& position, int lanes) const;
  // The number of the vector that the lanes of `element` make up, if they do.
  std::optional<Expr> WholeVector(const Expr& element) const;

  Code& code_;
  DType dtype_;
  int lanes_;
  int vectors_;
  std::string name_;
};

// A vector whose lanes `scalar` computes one by one, given the name of the lane variable.
Val ByLanes(Code& code, DType dtype, absl::FunctionRef<Val(const std::string& lane)> scalar);

}  // namespace weft::compiler
