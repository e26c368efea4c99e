// Integer expressions over named symbols, kept in a canonical form.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace weft {

struct Atom;
struct Term;
using AtomPtr = std::shared_ptr<const Atom>;
struct AtomLess {
  bool operator()(const AtomPtr& a, const AtomPtr& b) const;
};

// A constant plus a sum of terms, each a coefficient times a product of atoms. Immutable, cheap to
// copy and safe to share between threads. The operators apply the rules that hold for all integers;
// Facts::Simplify applies those that need ranges.
//
// Overflow, division by zero, very deep nesting and growth beyond kMaxSize give an invalid
// expression, which every operation passes on, and about which nothing is ever proved.
class Expr {
 public:
  static constexpr int kMaxSize = 2048;

  Expr() = default;
  Expr(int64_t constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  // A fraction would be cut off without a word.
  template <std::floating_point T>
  Expr(T) = delete;
  static Expr Symbol(absl::string_view name);
  static Expr Invalid();

  bool valid() const { return size_ > 0; }
  bool is_constant() const { return valid() && terms_ == nullptr; }
  std::optional<int64_t> AsConstant() const;
  bool IsSymbol() const;
  // Of an expression that IsSymbol.
  const std::string& name() const;

  int64_t constant() const { return constant_; }
  // The number of nodes in the expression's tree.
  int size() const { return size_; }

  bool Mentions(absl::string_view symbol) const;
  void CollectSymbols(std::set<std::string>& symbols) const;
  Expr Substitute(absl::string_view symbol, const Expr& value) const;
  // All at once, so that a value may mention any of the symbols.
  Expr Substitute(const std::map<std::string, Expr>& values) const;

  // These compare structure; Facts::Prove compares values. The order is the same in every process.
  friend std::strong_ordering operator<=>(const Expr& a, const Expr& b);
  friend bool operator==(const Expr& a, const Expr& b) { return std::is_eq(a <=> b); }
  size_t Hash() const;
  template <typename H>
  friend H AbslHashValue(H state, const Expr& e) {
    return H::combine(std::move(state), e.Hash());
  }

 private:
  friend absl::Span<const Term> TermsOf(const Expr& e);
  friend Expr SumOf(int64_t constant, std::vector<Term> terms);

  int64_t constant_ = 0;
  int size_ = 1;
  std::shared_ptr<const std::vector<Term>> terms_;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr Product(absl::Span<const Expr> factors);

// Division rounds down and the remainder has the sign of the divisor, as in Python.
Expr FloorDiv(const Expr& a, const Expr& b);
Expr Mod(const Expr& a, const Expr& b);
// For b > 0.
Expr CeilDiv(const Expr& a, const Expr& b);
Expr Min(const Expr& a, const Expr& b);
Expr Max(const Expr& a, const Expr& b);
// The dim that broadcasting gives: the greatest argument that is not 1, or 1 if there is none.
Expr Bcast(const Expr& a, const Expr& b);

}  // namespace weft

template <>
struct std::hash<weft::Expr> {
  size_t operator()(const weft::Expr& e) const { return e.Hash(); }
};
