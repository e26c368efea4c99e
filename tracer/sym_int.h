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

// It always has a value in the current call. Whatever the function learns of that value becomes a
// guard of the trace: a comparison records the relation, and `value()` the equality. Outside the
// call that made it, it is a plain number.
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

  SymInt(Expr expr, int64_t value, uint64_t recording)
      : expr_(std::move(expr)), value_(value), recording_(recording) {}

  Expr expr_;
  int64_t value_ = 0;
  uint64_t recording_ = 0;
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
