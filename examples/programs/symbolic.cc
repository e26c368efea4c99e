// Decides which bounds checks a tiled loop needs, as a compiler of loops would:
//
//     for (t = 0; t < ceil(n / 8); ++t)
//       for (i = 0; i < 8; ++i) use(a[index]);
#include <array>
#include <iostream>
#include <unordered_map>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"

namespace {

struct Access {
  const char* given;
  const char* index;
  const char* length;
  bool needs_check;
};

constexpr std::array kAccesses = {
    Access{"n >= 1", "8*t + i", "n", true},
    Access{"n % 16 == 0", "8*t + i", "n", false},
    Access{"n == 8 or n == 24", "8*t + i", "n", false},
    Access{"n >= 1", "min(8*t + i, n - 1)", "n", false},
    Access{"n <= m and m + 7 <= room", "8*t + i", "room", false},
    Access{"n % 8 == 0", "(8*t + i) // 2", "n // 2", false},
    Access{"n % 4 == 0", "8*t + i", "n", true},
};

// Whether some small loop really goes out of bounds.
bool Overruns(const weft::Formula& given, const weft::Formula& inside) {
  for (int64_t n = 0; n < 40; ++n) {
    for (int64_t at = 0; at < (n + 7) / 8 * 8; ++at) {
      const weft::Bindings values = {
          {"n", n}, {"m", n}, {"room", n + 7}, {"t", at / 8}, {"i", at % 8}};
      if (Holds(given, values).value() && !Holds(inside, values).value()) return true;
    }
  }
  return false;
}

}  // namespace

int main() {
  std::unordered_map<weft::Formula, int> checks;  // Equal ones are written once.
  for (const Access& access : kAccesses) {
    const weft::Formula given = weft::ParseFormula(access.given).value();
    const weft::Expr index = weft::ParseExpr(access.index).value();
    const weft::Formula inside =
        And(Ge(index, 0), Lt(index, weft::ParseExpr(access.length).value()));
    weft::Facts facts;
    facts.Assume(given);
    facts.AssumeIndex(weft::Expr::Symbol("t"), CeilDiv(weft::Expr::Symbol("n"), 8));
    facts.AssumeIndex(weft::Expr::Symbol("i"), 8);
    const bool needs_check = !facts.Proves(inside);
    if (needs_check) ++checks[inside];
    std::cout << access.given << ": a[" << index << "] " << (needs_check ? "is checked" : "is safe")
              << "\n";
    if (needs_check != access.needs_check || needs_check != Overruns(given, inside)) return 1;
  }
  for (const auto& [check, uses] : checks) std::cout << uses << " of: " << ToString(check) << "\n";
  return checks.size() == 1 ? 0 : 1;
}
