// Simplifies, proves and evaluates expressions over named dims.
#include <iostream>

#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/text.h"

int main() {
  const weft::Expr b = weft::Expr::Symbol("b");
  const weft::Expr s = weft::Expr::Symbol("s");
  weft::Facts facts;
  facts.Assume(Ge(b, 1));
  facts.Assume(Ge(s, 1));
  std::cout << facts.Simplify(FloorDiv(b * s * 768, b * s * 64)) << " "
            << facts.Proves(Le(4 * s, 8 * s)) << " "
            << Evaluate(weft::ParseExpr("(s + 3) // 4").value(), {{"s", 9}}).value() << "\n";
}
// Prints: 12 1 3
