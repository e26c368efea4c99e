#include "weft/symbolic/text.h"

#include <array>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/scan.h"

namespace weft {
namespace {

using Kind = Atom::Kind;

struct Function {
  Kind kind;
  const char* name;
};
constexpr std::array kFunctions = {Function{Kind::kMin, "min"}, Function{Kind::kMax, "max"},
                                   Function{Kind::kBcast, "bcast"}};
// In the order of Condition::Relation.
constexpr std::array kRelations = {"==", "!=", "<=", "<"};

bool IsDivision(const Atom& atom) {
  return atom.kind == Kind::kFloorDiv || atom.kind == Kind::kMod;
}

std::string Join(absl::Span<const Expr> list) {
  return absl::StrJoin(list, ", ", [](std::string* out, const Expr& e) { *out += ToString(e); });
}

std::string DivisionOperand(const Expr& e) {
  const bool plain = e.is_constant() ? e.constant() >= 0 : AsAtom(e) && !IsDivision(*AsAtom(e));
  return plain ? ToString(e) : absl::StrCat("(", ToString(e), ")");
}

std::string AtomText(const Atom& atom) {
  for (const Function& function : kFunctions) {
    if (function.kind == atom.kind) return absl::StrCat(function.name, "(", Join(atom.args), ")");
  }
  if (!IsDivision(atom)) return QuoteIfNeeded(atom.name);
  return absl::StrCat(DivisionOperand(atom.args[0]), atom.kind == Kind::kMod ? "%" : "//",
                      DivisionOperand(atom.args[1]));
}

void AppendTerm(const Term& term, std::string& text) {
  const bool negative = term.coefficient < 0;
  const bool leading_minus = negative && text.empty();
  if (text.empty()) {
    text = negative ? "-" : "";
  } else {
    // "a - 9223372036854775808" would not read back: that literal needs its sign.
    const char* minus = term.coefficient == INT64_MIN ? " + -" : " - ";
    text += negative ? minus : " + ";
  }
  const uint64_t magnitude = negative ? -static_cast<uint64_t>(term.coefficient) : term.coefficient;
  std::vector<std::string> parts;
  if (magnitude != 1 || term.factors.empty()) parts.push_back(absl::StrCat(magnitude));
  const bool alone = parts.empty() && term.factors.size() == 1 && !leading_minus;
  for (const AtomPtr& atom : term.factors) {
    parts.push_back(IsDivision(*atom) && !alone ? "(" + AtomText(*atom) + ")" : AtomText(*atom));
  }
  text += absl::StrJoin(parts, "*");
}

class Parser {
 public:
  explicit Parser(Scanner& scanner) : scanner_(scanner) {}

  absl::StatusOr<Expr> Sum(int depth) {
    WEFT_ASSIGN_OR_RETURN(Expr sum, Product(depth));
    while (true) {
      const bool plus = scanner_.Consume("+");
      if (!plus && !scanner_.Consume("-")) break;
      WEFT_ASSIGN_OR_RETURN(const Expr term, Product(depth));
      sum = plus ? sum + term : sum - term;
    }
    if (!sum.valid())
      return scanner_.Error("overflow, division by zero or too large an expression");
    return sum;
  }

 private:
  absl::StatusOr<Expr> Product(int depth) {
    WEFT_ASSIGN_OR_RETURN(Expr product, Factor(depth));
    while (true) {
      Expr (*apply)(const Expr&, const Expr&) = nullptr;
      if (scanner_.Consume("*")) {
        apply = operator*;
      } else if (scanner_.Consume("//")) {
        apply = FloorDiv;
      } else if (scanner_.Consume("%")) {
        apply = Mod;
      } else {
        return product;
      }
      WEFT_ASSIGN_OR_RETURN(const Expr factor, Factor(depth));
      product = apply(product, factor);
    }
  }

  absl::StatusOr<Expr> Factor(int depth) {
    if (depth > 256) return scanner_.Error("the expression is nested too deeply");
    const bool negative = scanner_.Consume("-");
    if (const absl::string_view digits = scanner_.Digits(); !digits.empty()) {
      int64_t value = 0;
      if (absl::SimpleAtoi(absl::StrCat(negative ? "-" : "", digits), &value)) return value;
      return Invalid(digits, " does not fit in 64 bits");
    }
    if (negative) {
      WEFT_ASSIGN_OR_RETURN(const Expr factor, Factor(depth + 1));
      return -factor;
    }
    if (scanner_.Consume("(")) {
      WEFT_ASSIGN_OR_RETURN(Expr inner, Sum(depth + 1));
      WEFT_RETURN_IF_ERROR(scanner_.Expect(")"));
      return inner;
    }
    const std::optional<std::string> name = scanner_.Name();
    if (!name) return scanner_.Error("expected a number, a name or '('");
    return scanner_.Consume("(") ? Call(*name, depth + 1) : Expr::Symbol(*name);
  }

  absl::StatusOr<Expr> Call(const std::string& name, int depth) {
    for (const Function& function : kFunctions) {
      if (name != function.name) continue;
      std::vector<Expr> args;
      do {
        WEFT_ASSIGN_OR_RETURN(args.emplace_back(), Sum(depth));
      } while (scanner_.Consume(","));
      WEFT_RETURN_IF_ERROR(scanner_.Expect(")"));
      return Atom{.kind = function.kind}.With(args);
    }
    return scanner_.Error(absl::StrCat("unknown function ", Quote(name)));
  }

  Scanner& scanner_;
};

absl::StatusOr<Formula> ScanJoined(Scanner& scanner, bool is_or, int depth);

absl::StatusOr<Formula> ScanOperand(Scanner& scanner, int depth) {
  if (depth > 64) return scanner.Error("the formula is nested too deeply");
  // A parenthesis opens either an expression or a formula.
  Scanner ahead = scanner;
  const absl::StatusOr<Condition> condition = ScanCondition(ahead);
  if (condition.ok()) {
    scanner = ahead;
    return Formula(*condition);
  }
  if (!scanner.Consume("(")) return condition.status();
  WEFT_ASSIGN_OR_RETURN(Formula inner, ScanJoined(scanner, /*is_or=*/true, depth + 1));
  WEFT_RETURN_IF_ERROR(scanner.Expect(")"));
  return inner;
}

absl::StatusOr<Formula> ScanJoined(Scanner& scanner, bool is_or, int depth) {
  const auto scan_part = [&] {
    return is_or ? ScanJoined(scanner, /*is_or=*/false, depth) : ScanOperand(scanner, depth);
  };
  WEFT_ASSIGN_OR_RETURN(Formula joined, scan_part());
  for (Scanner ahead = scanner; ahead.Name() == (is_or ? "or" : "and"); ahead = scanner) {
    scanner = ahead;
    WEFT_ASSIGN_OR_RETURN(Formula part, scan_part());
    joined = (is_or ? Or : And)(std::move(joined), std::move(part));
  }
  return joined;
}

template <typename T>
absl::StatusOr<T> ParseWhole(absl::string_view text, absl::StatusOr<T> (*scan)(Scanner&)) {
  Scanner scanner(text);
  absl::StatusOr<T> result = scan(scanner);
  if (result.ok() && !scanner.AtEnd()) return scanner.Error("unexpected text");
  return result;
}

}  // namespace

std::string ToString(const Expr& e) {
  if (!e.valid()) return "<overflow>";
  std::string text;
  for (const Term& term : TermsOf(e)) AppendTerm(term, text);
  if (e.constant() != 0 || text.empty()) AppendTerm({e.constant(), {}}, text);
  return text;
}

std::string ToString(const Condition& condition) {
  return absl::StrCat(ToString(condition.lhs), " ",
                      kRelations[static_cast<int>(condition.relation)], " ",
                      ToString(condition.rhs));
}

std::string ToString(const Formula& formula) {
  if (formula.kind() == Formula::Kind::kCondition) return ToString(formula.condition());
  return absl::StrJoin(formula.parts(), formula.kind() == Formula::Kind::kAnd ? " and " : " or ",
                       [](std::string* out, const Formula& part) {
                         const std::string text = ToString(part);
                         *out += part.kind() == Formula::Kind::kOr ? "(" + text + ")" : text;
                       });
}

std::string ToString(absl::Span<const Expr> list) { return absl::StrCat("[", Join(list), "]"); }
std::ostream& operator<<(std::ostream& out, const Expr& e) { return out << ToString(e); }

absl::StatusOr<Expr> ScanExpr(Scanner& scanner) { return Parser(scanner).Sum(0); }

absl::StatusOr<Condition> ScanCondition(Scanner& scanner) {
  WEFT_ASSIGN_OR_RETURN(const Expr lhs, ScanExpr(scanner));
  using Make = Condition (*)(Expr, Expr);
  for (const auto& [token, make] : std::initializer_list<std::pair<const char*, Make>>{
           {"==", Eq}, {"!=", Ne}, {"<=", Le}, {"<", Lt}, {">=", Ge}, {">", Gt}}) {
    if (!scanner.Consume(token)) continue;
    WEFT_ASSIGN_OR_RETURN(const Expr rhs, ScanExpr(scanner));
    return make(lhs, rhs);
  }
  return scanner.Error("expected a comparison");
}

absl::StatusOr<Expr> ParseExpr(absl::string_view text) { return ParseWhole(text, ScanExpr); }
absl::StatusOr<Condition> ParseCondition(absl::string_view text) {
  return ParseWhole(text, ScanCondition);
}
absl::StatusOr<Formula> ParseFormula(absl::string_view text) {
  return ParseWhole<Formula>(text, [](Scanner& s) { return ScanJoined(s, /*is_or=*/true, 0); });
}

}  // namespace weft
