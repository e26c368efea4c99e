#include "weft/compiler/schedules/attention/value_share.h"

#include <algorithm>

#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

ValueShare::ValueShare(const AttentionProblem& problem, int group_size, int most_vectors)
    : size(problem.value_size), lanes(std::min(problem.value_lanes, 4)) {
  const int all = VectorsFor(size, lanes);
  const int group = std::min(group_size, 64);
  across = std::min(all > 8 * most_vectors ? 16 : 8, group);
  down = group / across;
  vectors = std::min(VectorsFor(all, across), most_vectors);
  slices = VectorsFor(all, across * vectors);
}

void ValueShare::InVector(Code& code, const Expr& first, int i, Code::BlockOf<Expr> body) const {
  const Expr vector = code.Simplify(Min(first + Expr(i) * across, VectorsFor(size, lanes) - 1));
  code.InLanes(lanes, [&](const Expr& lane) {
    const Expr d = vector * lanes + lane;
    body(size % lanes == 0 ? d : Min(d, size - 1));
  });
}

Predicate ValueShare::Has(Code& code, const Expr& first, int i) const {
  return code.AtMost(first + Expr(i) * across, VectorsFor(size, lanes) - 1);
}

}  // namespace weft::compiler
