// Simplification for a caller that meets the same atoms again and again.
#pragma once

#include <map>

#include "weft/symbolic/facts.h"

namespace weft {

using SimplifiedAtoms = std::map<AtomPtr, Expr, AtomLess>;

// Facts::Simplify. `done` has what earlier calls found, with these facts or with some of them.
Expr SimplifyRemembering(const Facts& facts, const Expr& e, SimplifiedAtoms& done);

}  // namespace weft
