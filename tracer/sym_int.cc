#include "weft/tracer/sym_int.h"

#include "weft/symbolic/atom.h"
#include "weft/tracer/recorder.h"

namespace weft {
namespace {

using tracer::Recorder;

SymInt Combine(Expr (*op)(const Expr&, const Expr&), const SymInt& a, const SymInt& b) {
  const Expr value = op(Recorder::ValueOf(a), Recorder::ValueOf(b));
  Recorder* recorder = Recorder::Current();
  if (recorder == nullptr) {
    return value.valid() && Recorder::IsValid(a) && Recorder::IsValid(b)
               ? value.constant()
               : Recorder::InvalidInteger();
  }
  if (value.valid()) return recorder->Integer(op(recorder->ExprOf(a), recorder->ExprOf(b)));
  recorder->Fail(Invalid("arithmetic on the integers ", Recorder::ValueOf(a), " and ",
                         Recorder::ValueOf(b), " overflows or divides by zero"));
  return 0;
}

bool Compare(const SymInt& a, Condition::Relation relation, const SymInt& b) {
  const bool holds = Holds(Recorder::ValueOf(a), relation, Recorder::ValueOf(b));
  if (Recorder* recorder = Recorder::Current()) {
    const Condition condition = {recorder->ExprOf(a), relation, recorder->ExprOf(b)};
    recorder->Guard(holds ? condition : Not(condition));
  }
  return holds;
}

}  // namespace

int64_t SymInt::value() const {
  Compare(*this, Condition::Relation::kEq, value_);
  return value_;
}

SymInt operator+(const SymInt& a, const SymInt& b) { return Combine(operator+, a, b); }
SymInt operator-(const SymInt& a, const SymInt& b) { return Combine(operator-, a, b); }
SymInt operator*(const SymInt& a, const SymInt& b) { return Combine(operator*, a, b); }
SymInt operator-(const SymInt& a) { return 0 - a; }

SymInt operator/(const SymInt& a, const SymInt& b) {
  if (b < 0) return -(a / -b);
  if (b < 1) return Combine(FloorDiv, a, 0);
  return a < 0 ? -Combine(FloorDiv, -a, b) : Combine(FloorDiv, a, b);
}

SymInt operator%(const SymInt& a, const SymInt& b) {
  if (b < 0) return a % -b;
  if (b < 1) return Combine(Mod, a, 0);
  return a < 0 ? -Combine(Mod, -a, b) : Combine(Mod, a, b);
}

SymInt Least(const SymInt& a, const SymInt& b) { return Combine(Min, a, b); }
SymInt Greatest(const SymInt& a, const SymInt& b) { return Combine(Max, a, b); }

bool operator==(const SymInt& a, const SymInt& b) {
  return Compare(a, Condition::Relation::kEq, b);
}
bool operator<(const SymInt& a, const SymInt& b) { return Compare(a, Condition::Relation::kLt, b); }

}  // namespace weft
