// An integer that a trace may treat as a symbol: a dim, or an integer argument.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/symbolic/expr.h"

namespace weft {

namespace tracer {
class Recorder;
}

// It has a value in the current call. Whatever the function learns of that value becomes a guard of
// the trace: a comparison records the relation, and `value()` the equality. Outside the call that
// made it, it is a plain number.
//
// The number of a While's trip, and a dim that an If or a While changes, have no value until the
// trace runs. Arithmetic and ops take them, but `value()` and a comparison that cannot be proved
// fail the call.
class SymInt {
 public:
  SymInt() = default;
  template <std::integral T>
  SymInt(T value)  // NOLINT(google-explicit-constructor)
      : expr_(static_cast<int64_t>(value)), value_(static_cast<int64_t>(value)) {}

  int64_t value() const;
  explicit operator int64_t() const { return value(); }

 private:
  friend class tracer::Recorder;

  Expr expr_;
  int64_t value_ = 0;
  uint64_t recording_ = 0;
  uint64_t scope_ = 0;
  bool has_value_ = true;  // If not, `value_` stands in once the call has failed.
};

using SymShape = std::vector<SymInt>;

// Division truncates, as for any C++ integer. Overflow and division by zero fail the call or,
// outside one, any call that is given the result.
SymInt operator+(const SymInt& a, const SymInt& b);
SymInt operator-(const SymInt& a, const SymInt& b);
SymInt operator*(const SymInt& a, const SymInt& b);
SymInt operator/(const SymInt& a, const SymInt& b);
SymInt operator%(const SymInt& a, const SymInt& b);
SymInt operator-(const SymInt& a);
// These need no guard.
SymInt Least(const SymInt& a, const SymInt& b);
SymInt Greatest(const SymInt& a, const SymInt& b);

bool operator==(const SymInt& a, const SymInt& b);
bool operator<(const SymInt& a, const SymInt& b);
inline bool operator>(const SymInt& a, const SymInt& b) { return b < a; }
inline bool operator<=(const SymInt& a, const SymInt& b) { return !(b < a); }
inline bool operator>=(const SymInt& a, const SymInt& b) { return !(a < b); }

}  // namespace weft
