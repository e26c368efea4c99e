// Decides whether a trace serves a call, and says why not.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "weft/symbolic/signature.h"
#include "weft/tracer/arguments.h"
#include "weft/tracer/churn.h"

namespace weft::tracer {

// Immutable.
class Guard {
 public:
  // For the call that was traced. Of `checks`, it takes those over the symbols of `sizes`.
  Guard(Description traced, std::vector<Size> sizes, const std::vector<bool>& dynamic,
        std::vector<Check> checks);

  bool Admits(const Description& call) const;
  bool HasForm(const Description& call) const { return call.form == traced_.form; }
  // For a call that it does not admit.
  std::string Explain(const JitOptions& options, const Arguments& arguments) const;

  // Every reason, but for sizes that are symbols from now on, which will not fail again.
  std::vector<Cause> Blame(const JitOptions& options, const Arguments& arguments) const;

 private:
  std::vector<Cause> ChangedFloats(const JitOptions& options, const Arguments& arguments) const;
  std::string Changed(size_t size, const Description& call) const;
  // Empty if the check holds.
  std::string Failure(const Check& check, const Description& call) const;

  Description traced_;
  std::vector<Size> sizes_;
  std::vector<size_t> fixed_;     // Positions in the sizes.
  std::vector<size_t> symbolic_;  // Those that a check mentions.
  std::vector<Check> checks_;
  Evaluator sides_;
};

}  // namespace weft::tracer
