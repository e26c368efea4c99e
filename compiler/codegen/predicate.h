// A condition in a kernel.
#pragma once

#include <string>
#include <utility>

#include "absl/strings/match.h"

namespace weft::compiler {

class Predicate {
 public:
  // One that is known to hold, and so needs no code.
  Predicate() = default;
  explicit Predicate(std::string text) : text_(std::move(text)) {}

  bool always() const { return text_.empty(); }
  std::string text() const { return always() ? "1" : text_; }

  friend Predicate operator&&(const Predicate& a, const Predicate& b) {
    if (a.always() || b.always()) return a.always() ? b : a;
    return Predicate(a.AsOperand() + " && " + b.AsOperand());
  }
  Predicate& operator&=(const Predicate& other) { return *this = *this && other; }

 private:
  std::string AsOperand() const {
    return absl::StrContains(text_, "||") || absl::StrContains(text_, '?') ? "(" + text_ + ")"
                                                                           : text_;
  }

  std::string text_;
};

}  // namespace weft::compiler
