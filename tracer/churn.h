// Keeps count of why a function is traced again, to tell its user when its cache overflows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace weft::tracer {

// One thing about a call that a trace did not allow for.
struct Cause {
  enum class Kind : uint8_t {
    kPlainInteger,
    kFloat,
    kMarkedStatic,
    kValue,     // The body took a symbol's value.
    kRelation,  // It compared symbols.
    kForm,
    kPiece,  // The arguments do not explain a new piece between breaks.
  };

  Kind kind;
  std::string subject;  // "q.dim(1)"
  std::string failure;  // "q.dim(1): was 3, now 4; marked static"
};

// It has no lock.
class Churn {
 public:
  void Count(const std::vector<Cause>& causes);
  // Names the cause of the most traces, and its remedy.
  std::string Notice(int64_t traces, size_t capacity) const;

 private:
  struct Tally {
    int64_t count = 0;
    std::string failure;  // The latest.
  };

  std::map<std::pair<Cause::Kind, std::string>, Tally> tallies_;
};

}  // namespace weft::tracer
