#include "weft/tracer/sym_int.h"

#include <optional>

#include "weft/symbolic/atom.h"
#include "weft/symbolic/text.h"
#include "weft/tracer/recorder.h"

namespace weft {
namespace {

using tracer::Recorder;

// Null outside a call, and in one that has failed: there integers are plain numbers, so that the
// loops of a body still end.
Recorder* Recording() {
  Recorder* recorder = Recorder::Current();
  return recorder != nullptr && recorder->status().ok() ? recorder : nullptr;
}

bool HaveValues(const SymInt& a, const SymInt& b) {
  return Recorder::HasValue(a) && Recorder::HasValue(b);
}

SymInt Combine(Expr (*op)(const Expr&, const Expr&), const SymInt& a, const SymInt& b) {
  const Expr value = op(Recorder::ValueOf(a), Recorder::ValueOf(b));
  Recorder* recorder = Recording();
  if (recorder == nullptr) {
    return value.valid() && Recorder::IsValid(a) && Recorder::IsValid(b)
               ? value.constant()
               : Recorder::InvalidInteger(value.valid() ? value.constant() : 0);
  }
  if (value.valid() || !HaveValues(a, b))
    return recorder->Integer(op(recorder->ExprOf(a), recorder->ExprOf(b)));
  recorder->Fail(Invalid("arithmetic on the integers ", Recorder::ValueOf(a), " and ",
                         Recorder::ValueOf(b), " overflows or divides by zero"));
  return 0;
}

absl::Status TooEarly(const std::string& what) {
  return absl::FailedPreconditionError(
      "C++ code needs " + what +
      ", which depends on an If or a While and is known only as the trace runs; compare tensors, "
      "as in Cast(n, DType::kI64) < 4, and choose with If or Where");
}

bool Compare(const SymInt& a, Condition::Relation relation, const SymInt& b) {
  if (Recorder* recorder = Recording()) {
    const Condition condition = {recorder->ExprOf(a), relation, recorder->ExprOf(b)};
    if (const std::optional<bool> holds = recorder->Decide(condition)) return *holds;
    recorder->Fail(TooEarly("the truth of " + ToString(condition)));
  }
  return Holds(Recorder::ValueOf(a), relation, Recorder::ValueOf(b));
}

// With no guard on a sign that is not known yet.
SymInt DivideLate(Recorder& recorder, const SymInt& a, const SymInt& b) {
  const Expr divisor = recorder.ExprOf(b);
  if (recorder.Decide(Lt(divisor, 0)).value_or(false)) return -DivideLate(recorder, a, -b);
  recorder.builder().Require(Ge(divisor, 1), "an integer is divided by one that is not positive");
  recorder.Fail(recorder.builder().status());
  return Combine(FloorDiv, Greatest(a, 0), b) - Combine(FloorDiv, Greatest(-a, 0), b);
}

}  // namespace

int64_t SymInt::value() const {
  Recorder* recorder = Recording();
  if (recorder == nullptr) return value_;
  const Expr e = recorder->ExprOf(*this);
  const std::optional<int64_t> value = recorder->ValueOf(e);
  if (!value) {
    recorder->Fail(TooEarly("the value of " + ToString(e)));
  } else if (recorder->Decide(Eq(e, *value)) != true) {
    recorder->Fail(
        Invalid("a body that cannot run at these sizes needs the value of ", ToString(e)));
  }
  return value.value_or(value_);
}

SymInt operator+(const SymInt& a, const SymInt& b) { return Combine(operator+, a, b); }
SymInt operator-(const SymInt& a, const SymInt& b) { return Combine(operator-, a, b); }
SymInt operator*(const SymInt& a, const SymInt& b) { return Combine(operator*, a, b); }
SymInt operator-(const SymInt& a) { return 0 - a; }

SymInt operator/(const SymInt& a, const SymInt& b) {
  if (!HaveValues(a, b) && Recording() != nullptr) return DivideLate(*Recording(), a, b);
  if (b < 0) return -(a / -b);
  if (b < 1) return Combine(FloorDiv, a, 0);
  return a < 0 ? -Combine(FloorDiv, -a, b) : Combine(FloorDiv, a, b);
}

SymInt operator%(const SymInt& a, const SymInt& b) {
  if (!HaveValues(a, b) && Recording() != nullptr) return a - a / b * b;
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
