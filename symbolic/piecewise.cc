#include "weft/symbolic/piecewise.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/atom.h"

namespace weft {
namespace {

using Kind = Atom::Kind;

// Numbers beyond this are left alone, so that no sum or product of two overflows.
constexpr int64_t kLargest = int64_t{1} << 30;
constexpr size_t kMostLines = 4;

const Atom* AsChoice(const Term& term) {
  const Atom& atom = *term.factors[0];
  const bool chooses =
      atom.kind == Kind::kMin || atom.kind == Kind::kMax || atom.kind == Kind::kBcast;
  return term.factors.size() == 1 && chooses ? &atom : nullptr;
}

int CountChoices(const Expr& e) {
  int count = 0;
  for (const Term& term : TermsOf(e)) {
    const Atom* atom = AsChoice(term);
    if (atom == nullptr) continue;
    ++count;
    for (const Expr& arg : atom->args) count += CountChoices(arg);
  }
  return count;
}

// Works out expressions on one stretch of the axis after another. A stretch starts as all that is
// left, and each choice cuts it short where its outcome would change.
class Walker {
 public:
  explicit Walker(absl::FunctionRef<Range(const Expr&)> bounds) : bounds_(bounds) {}

  struct Piece {
    Range stretch;
    Expr line;
  };

  // Empty if `e` is not of that kind.
  std::vector<Piece> Pieces(const Expr& e) {
    std::vector<Piece> pieces;
    do {
      if (axis_) stretch_ = {pieces.empty() ? whole_.min : stretch_.max + 1, whole_.max};
      Expr line = LineOf(e);
      if (failed_ || !line.valid() || pieces.size() > 4 * kMostLines) return {};
      pieces.push_back({stretch_, std::move(line)});
    } while (axis_ && stretch_.max < whole_.max);
    return pieces;
  }

  bool Matches(const Expr& candidate, const std::vector<Piece>& pieces) {
    failed_ = false;
    for (const auto& [stretch, line] : pieces) {
      stretch_ = stretch;
      while (true) {
        if (Sign(LineOf(candidate) - line) != 0 || failed_) return false;
        if (stretch_.max >= stretch.max) break;
        stretch_ = {stretch_.max + 1, stretch.max};
      }
    }
    return true;
  }

 private:
  Expr LineOf(const Expr& e) {
    Expr line = e;
    for (const Term& term : TermsOf(e)) {
      const Atom* atom = AsChoice(term);
      if (atom == nullptr || failed_) continue;
      Expr chosen = LineOf(atom->args[0]);
      for (size_t i = 1; i < atom->args.size(); ++i)
        chosen = Choose(atom->kind, chosen, LineOf(atom->args[i]));
      line = line + (chosen - ExprOf(term.factors[0])) * term.coefficient;
    }
    return line;
  }

  Expr Choose(Kind kind, const Expr& a, const Expr& b) {
    if (kind == Kind::kBcast && a != b) {
      if (Sign(b - 1) == 0) return a;
      if (Sign(a - 1) == 0) return b;
    }
    return (Sign(a - b) < 0) == (kind == Kind::kMin) ? a : b;
  }

  // The sign of a line all along the stretch, once that has been cut to where it has but one.
  int Sign(const Expr& line) {
    if (line.is_constant()) return (line.constant() > 0) - (line.constant() < 0);
    const auto is_small = [](int64_t n) { return n > -kLargest && n < kLargest; };
    failed_ |= !line.valid() || !is_small(line.constant()) ||
               !std::ranges::all_of(TermsOf(line), is_small, &Term::coefficient);
    if (failed_) return 0;
    int64_t slope = 0;
    for (const Term& term : TermsOf(line)) slope = std::gcd(slope, term.coefficient);
    if (TermsOf(line)[0].coefficient < 0) slope = -slope;
    const Expr axis = FloorDiv(line - line.constant(), slope);
    if (!axis_) {
      axis_ = axis;
      stretch_ = whole_ = bounds_(axis);
    }
    failed_ = axis != *axis_ || whole_.min > whole_.max;
    if (failed_) return 0;
    const int rising = slope > 0 ? 1 : -1;
    const int64_t root = FloorDivInt(-line.constant(), slope);  // Rounded down.
    const bool is_whole = line.constant() % slope == 0;
    if (stretch_.min > root) return rising;
    if (stretch_.min == root && is_whole) {
      stretch_.max = root;
      return 0;
    }
    stretch_.max = std::min(stretch_.max, is_whole ? root - 1 : root);
    return -rising;
  }

  absl::FunctionRef<Range(const Expr&)> bounds_;
  std::optional<Expr> axis_;
  Range whole_;
  Range stretch_;
  bool failed_ = false;
};

}  // namespace

Expr ShortenPiecewise(const Expr& e, absl::FunctionRef<Range(const Expr&)> bounds) {
  if (CountChoices(e) < 2) return e;
  Walker walker(bounds);
  const std::vector<Walker::Piece> pieces = walker.Pieces(e);
  std::set<Expr> lines;
  for (const Walker::Piece& piece : pieces) lines.insert(piece.line);
  if (lines.size() > kMostLines) return e;
  std::set<Expr> candidates = lines;  // The shortest come first.
  for (const Expr& a : lines) {
    for (const Expr& b : lines) {
      if (a >= b) continue;
      candidates.insert({Min(a, b), Max(a, b)});
      for (const Expr& c : lines) {
        if (c != a && c != b) candidates.insert(Min(Max(a, b), c));
      }
    }
  }
  for (const Expr& candidate : candidates) {
    if (candidate.valid() && candidate.size() < e.size() && walker.Matches(candidate, pieces))
      return candidate;
  }
  return e;
}

}  // namespace weft
