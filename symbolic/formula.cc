#include "weft/symbolic/formula.h"

#include <algorithm>
#include <iterator>

#include "weft/symbolic/arithmetic.h"

namespace weft {

Formula Formula::Join(Kind kind, Formula a, Formula b) {
  Formula joined = Condition();
  joined.kind_ = kind;
  if (a.kind_ == kind) {
    joined.parts_ = std::move(a.parts_);
  } else {
    joined.parts_.push_back(std::move(a));
  }
  if (b.kind_ == kind) {
    std::ranges::move(b.parts_, std::back_inserter(joined.parts_));
  } else {
    joined.parts_.push_back(std::move(b));
  }
  return joined;
}

Formula And(Formula a, Formula b) {
  return Formula::Join(Formula::Kind::kAnd, std::move(a), std::move(b));
}

Formula Or(Formula a, Formula b) {
  return Formula::Join(Formula::Kind::kOr, std::move(a), std::move(b));
}

Formula Not(const Formula& formula) {
  if (formula.kind() == Formula::Kind::kCondition) return Not(formula.condition());
  const auto join = formula.kind() == Formula::Kind::kAnd ? Or : And;
  Formula opposite = Not(formula.parts()[0]);
  for (size_t i = 1; i < formula.parts().size(); ++i)
    opposite = join(std::move(opposite), Not(formula.parts()[i]));
  return opposite;
}

size_t Formula::Hash() const {
  uint64_t hash = MixHash(static_cast<uint64_t>(kind_), condition_.Hash());
  for (const Formula& part : parts_) hash = MixHash(hash, part.Hash());
  return hash;
}

}  // namespace weft
