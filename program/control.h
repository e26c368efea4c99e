// The instructions that run the regions of a program with branches, loops or sizes that depend on
// data. They run on the host, over the values of symbols and numbered slots that each hold a
// tensor.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/symbolic/signature.h"
#include "weft/tensor/dtype.h"

namespace weft {

struct Instruction {
  enum class Kind : uint8_t {
    // Region `target`, from `inputs` to `outputs`. With a symbol it is the body of a loop, whose
    // trips that counts. The values are then how many to make, and how many of the first outputs
    // become the first inputs. The other outputs are stacked.
    kRun,
    kRead,      // Waits for the device, and gives `symbols` the elements of the input.
    kBindDims,  // Gives `symbols` the dims of the input. An empty name skips one.
    kSet,       // Gives `symbols` the `values`, all at once.
    kDraw,      // Gives its symbol the count of the session's earlier draws, modulo 2^30.
    kCheck,
    kMove,  // From `inputs` to `outputs`, all at once.
    kJump,  // To `target`, if its value is 0.
    // Adds the input to the stack that the output holds. A first value is how many the stack will
    // have, or 0 if that is not known. With a second, that many rows of the input are added.
    kStack,
    kJoin,     // Makes a tensor of a stack or, of an empty one, one with `dtype` and dims `values`.
    kReturn,   // The inputs are the program's outputs.
    kEntropy,  // Gives its symbol 62 random bits.
  };

  Kind kind = Kind::kReturn;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> symbols;
  std::vector<Expr> values;
  std::vector<Check> checks;
  int target = 0;
  DType dtype = DType::kF32;
  std::vector<int> drops;  // Slots to empty beforehand.
  std::string origin;      // For errors.
};

struct Control {
  std::vector<Check> checks;              // Of the inputs' dims.
  int slots = 0;                          // The program's inputs start in the first ones.
  std::vector<Instruction> instructions;  // The last is the return.
};

}  // namespace weft
