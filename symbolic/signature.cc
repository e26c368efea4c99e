#include "weft/symbolic/signature.h"

#include <set>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/shape_binder.h"
#include "weft/symbolic/text.h"

namespace weft {

absl::Status ShapeBinder::Bind(const std::string& input, absl::Span<const Expr> declared,
                               absl::Span<const int64_t> actual) {
  if (declared.size() != actual.size()) {
    return Invalid("input ", Quote(input), ": has rank ", actual.size(), " (shape [",
                   absl::StrJoin(actual, ", "), "]), but the model takes rank ", declared.size(),
                   " (", ToString(declared), ")");
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const Atom* symbol = AsAtom(declared[i]);
    if (!declared[i].IsSymbol()) {
      if (declared[i] == actual[i] || Evaluate(declared[i], bindings_).value_or(-1) == actual[i])
        continue;
      return Invalid("input ", Quote(input), ": dim ", i, " is ", actual[i],
                     ", but the model takes ", ToString(declared));
    }
    const auto [bound, added] = bindings_.emplace(symbol->name, actual[i]);
    if (added) bound_by_[symbol->name] = input;
    if (bound->second != actual[i]) {
      return Invalid(
          "input ", Quote(input), ": dim ", i, " (", Quote(symbol->name), ") is ", actual[i],
          ", but it is ", bound->second, " in input ", Quote(bound_by_[symbol->name]),
          "; if they may differ, compile with --split-dim ", QuoteIfNeeded(symbol->name));
    }
  }
  return absl::OkStatus();
}

absl::Status RunChecks(absl::Span<const Check> checks, const Bindings& bindings) {
  for (const auto& [condition, message] : checks) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sides,
                          Evaluator({condition.lhs, condition.rhs}).Evaluate(bindings));
    if (Holds(sides[0], condition.relation, sides[1])) continue;
    std::set<std::string> symbols;
    condition.lhs.CollectSymbols(symbols);
    condition.rhs.CollectSymbols(symbols);
    Bindings involved = bindings;
    std::erase_if(involved, [&](const auto& entry) { return !symbols.contains(entry.first); });
    return Invalid(message, " (needs ", ToString(condition), ", but ", ToString(involved), ")");
  }
  return absl::OkStatus();
}

}  // namespace weft
