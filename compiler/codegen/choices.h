// The code for ops that choose an element by its position or by data.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

Val EmitIota(Code& code, const Expr& position);
Val EmitDims(Code& code, const ir::Node& node, const Index& index);
Val EmitPad(Emitter& emitter, const ir::Node& node, const Index& index);
Val EmitConcat(Emitter& emitter, const ir::Node& node, const Index& index);
// An index out of range reads nothing, and is a fault.
Val EmitGather(Emitter& emitter, const ir::Node& node, const Index& index);

}  // namespace weft::compiler
