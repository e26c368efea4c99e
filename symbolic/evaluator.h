// Gives expressions their values.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/symbolic/expr.h"
#include "weft/symbolic/formula.h"

namespace weft {

// Values of symbols, by name.
using Bindings = std::map<std::string, int64_t>;

// A list of expressions compiled to straight-line integer code, with shared parts computed once.
// Evaluate may be called from several threads.
class Evaluator {
 public:
  Evaluator() = default;
  explicit Evaluator(absl::Span<const Expr> exprs);

  // One value for each expression. Fails on a missing symbol, overflow and division by zero.
  absl::StatusOr<std::vector<int64_t>> Evaluate(const Bindings& bindings) const;

 private:
  class Assembler;

  enum class Opcode : uint8_t { kAdd, kMul, kFloorDiv, kMod, kMin, kMax, kBcast };
  struct Instruction {
    Opcode opcode;
    int a;
    int b;
    int result;
  };

  std::vector<int64_t> registers_;  // Holds the constants.
  std::map<std::string, int> symbols_;
  std::vector<Instruction> code_;
  std::vector<int> results_;
};

// For one expression, once.
absl::StatusOr<int64_t> Evaluate(const Expr& e, const Bindings& bindings);

// From left to right, and no further than it takes: `n == 0 or 8 // n > 1` holds at 0.
absl::StatusOr<bool> Holds(const Formula& formula, const Bindings& bindings);

// "batch=1, seq=16"
std::string ToString(const Bindings& bindings);

}  // namespace weft
