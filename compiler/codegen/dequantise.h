// The code that takes a packed integer out of its word, and makes a float of it.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

Val EmitDequantise(Emitter& emitter, const ir::Node& node, const Index& index);

}  // namespace weft::compiler
