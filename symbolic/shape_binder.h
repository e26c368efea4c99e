// Binds the symbols in declared shapes to actual sizes.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/symbolic/evaluator.h"

namespace weft {

class ShapeBinder {
 public:
  // Each declared dim is a symbol, or an expression over those that are bound already. Errors name
  // `input`, and any earlier input that it disagrees with.
  absl::Status Bind(const std::string& input, absl::Span<const Expr> declared,
                    absl::Span<const int64_t> actual);
  // For an input that is the value of the symbol with its name.
  void BindValue(const std::string& input, int64_t value) {
    bindings_[input] = value;
    bound_by_[input] = input;
  }

  const Bindings& bindings() const { return bindings_; }

 private:
  Bindings bindings_;
  std::map<std::string, std::string> bound_by_;
};

}  // namespace weft
