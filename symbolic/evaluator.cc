#include "weft/symbolic/evaluator.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"

namespace weft {

class Evaluator::Assembler {
 public:
  explicit Assembler(Evaluator& out) : out_(out) {}

  int Add(const Expr& e) {
    if (!e.valid()) return Emit(Opcode::kAdd, Constant(kInt64Max), Constant(1));  // Overflows.
    int sum = e.constant() != 0 || e.is_constant() ? Constant(e.constant()) : -1;
    for (const Term& term : TermsOf(e)) {
      int product = Add(*term.factors[0]);
      for (size_t i = 1; i < term.factors.size(); ++i) {
        product = Emit(Opcode::kMul, product, Add(*term.factors[i]));
      }
      if (term.coefficient != 1) product = Emit(Opcode::kMul, product, Constant(term.coefficient));
      sum = sum < 0 ? product : Emit(Opcode::kAdd, sum, product);
    }
    return sum;
  }

 private:
  int Add(const Atom& atom) {
    Opcode opcode = Opcode::kBcast;
    switch (atom.kind) {
      case Atom::Kind::kSymbol:
        return Register(out_.symbols_, atom.name, 0);
      case Atom::Kind::kFloorDiv:
        opcode = Opcode::kFloorDiv;
        break;
      case Atom::Kind::kMod:
        opcode = Opcode::kMod;
        break;
      case Atom::Kind::kMin:
        opcode = Opcode::kMin;
        break;
      case Atom::Kind::kMax:
        opcode = Opcode::kMax;
        break;
      case Atom::Kind::kBcast:
        break;
    }
    int result = Add(atom.args[0]);
    for (size_t i = 1; i < atom.args.size(); ++i) result = Emit(opcode, result, Add(atom.args[i]));
    return result;
  }

  template <typename Key>
  int Register(std::map<Key, int>& known, const Key& key, int64_t value) {
    const auto [entry, added] = known.emplace(key, out_.registers_.size());
    if (added) out_.registers_.push_back(value);
    return entry->second;
  }

  int Constant(int64_t value) { return Register(constants_, value, value); }

  int Emit(Opcode opcode, int a, int b) {
    const size_t before = computed_.size();
    const int result = Register(computed_, std::tuple(opcode, a, b), 0);
    if (computed_.size() > before) out_.code_.push_back({opcode, a, b, result});
    return result;
  }

  Evaluator& out_;
  std::map<int64_t, int> constants_;
  std::map<std::tuple<Opcode, int, int>, int> computed_;
};

Evaluator::Evaluator(absl::Span<const Expr> exprs) {
  Assembler assembler(*this);
  for (const Expr& e : exprs) results_.push_back(assembler.Add(e));
}

absl::StatusOr<std::vector<int64_t>> Evaluator::Evaluate(const Bindings& bindings) const {
  std::vector<int64_t> registers = registers_;
  for (const auto& [name, index] : symbols_) {
    const auto value = bindings.find(name);
    if (value == bindings.end()) return Invalid("dim ", Quote(name), " has no value");
    registers[index] = value->second;
  }
  for (const Instruction& instruction : code_) {
    const int64_t a = registers[instruction.a];
    const int64_t b = registers[instruction.b];
    int64_t& result = registers[instruction.result];
    bool overflow = false;
    switch (instruction.opcode) {
      case Opcode::kAdd:
        overflow = __builtin_add_overflow(a, b, &result);
        break;
      case Opcode::kMul:
        overflow = __builtin_mul_overflow(a, b, &result);
        break;
      case Opcode::kFloorDiv:
      case Opcode::kMod:
        if (b == 0) return Invalid("a size divides by zero at ", ToString(bindings));
        overflow = !CanDivide(a, b);
        if (!overflow)
          result = instruction.opcode == Opcode::kMod ? ModInt(a, b) : FloorDivInt(a, b);
        break;
      case Opcode::kMin:
        result = std::min(a, b);
        break;
      case Opcode::kMax:
        result = std::max(a, b);
        break;
      case Opcode::kBcast:
        result = BcastInt(a, b);
        break;
    }
    if (overflow) return Invalid("a size overflows 64 bits at ", ToString(bindings));
  }
  std::vector<int64_t> values(results_.size());
  std::ranges::transform(results_, values.begin(), [&](int index) { return registers[index]; });
  return values;
}

absl::StatusOr<int64_t> Evaluate(const Expr& e, const Bindings& bindings) {
  if (e.is_constant()) return e.constant();
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> values, Evaluator({e}).Evaluate(bindings));
  return values[0];
}

absl::StatusOr<bool> Holds(const Formula& formula, const Bindings& bindings) {
  if (formula.kind() == Formula::Kind::kCondition) {
    const auto& [lhs, relation, rhs] = formula.condition();
    WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sides,
                          Evaluator({lhs, rhs}).Evaluate(bindings));
    return Holds(sides[0], relation, sides[1]);
  }
  const bool decisive = formula.kind() == Formula::Kind::kOr;
  for (const Formula& part : formula.parts()) {
    WEFT_ASSIGN_OR_RETURN(const bool holds, Holds(part, bindings));
    if (holds == decisive) return decisive;
  }
  return !decisive;
}

std::string ToString(const Bindings& bindings) {
  return absl::StrJoin(bindings, ", ", absl::PairFormatter("="));
}

}  // namespace weft
