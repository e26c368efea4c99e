// The code for ops that choose an element by its position or by data.
#pragma once

#include <map>

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

Val EmitIota(Code& code, const Expr& position);
Val EmitDims(Code& code, const ir::Node& node, const Index& index);
Val EmitPad(Emitter& emitter, const ir::Node& node, const Index& index);
Val EmitConcat(Emitter& emitter, const ir::Node& node, const Index& index);
// Visits `at` in the data of a gather or a scatter, with the axes in `unchecked` at the values
// given there. If one is out of range, it is a fault instead.
void WithinData(Emitter& emitter, const ir::Node& node, Index at,
                const std::map<int, Val>& unchecked, absl::FunctionRef<void(const Index&)> visit);
// An index out of range reads nothing, and is a fault.
Val EmitGather(Emitter& emitter, const ir::Node& node, const Index& index);

}  // namespace weft::compiler
