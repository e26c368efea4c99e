// Arrays in a work-item's private memory, or in its group's local memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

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
  // Raises an int in local memory to `value`, which other items may do at the same time.
  void RaiseAtomically(const std::string& position, const std::string& value);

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

// Variables that a loop takes `width` at a time. A GPU keeps an array with a variable index in slow
// private memory, so there they stay in registers, and move up after each trip.
class ValueQueue {
 public:
  ValueQueue(Code& code, std::vector<Val> variables, int width, bool in_registers);

  // Number `i` of those for the loop's trip number `trip`.
  Val At(const Expr& trip, int i);
  // Ends a trip.
  void Advance();

 private:
  Code& code_;
  std::vector<Val> variables_;
  int width_;
  std::optional<Scratch> array_;
};

// A vector whose lanes `scalar` computes one by one, given the name of the lane variable.
Val ByLanes(Code& code, DType dtype, absl::FunctionRef<Val(const std::string& lane)> scalar);

}  // namespace weft::compiler
