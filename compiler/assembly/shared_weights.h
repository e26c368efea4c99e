// Finds weights that several regions have.
#pragma once

#include <vector>

#include "weft/program/program.h"

namespace weft::compiler {

// Makes weights with equal bytes share them, so that a file and a device hold them once.
void ShareWeights(std::vector<Region>& regions);

}  // namespace weft::compiler
