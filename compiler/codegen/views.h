// Views as index arithmetic.
#pragma once

#include <optional>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

// The element of a simple view's operand that is at `index` of the view.
Index OperandIndex(Code& code, const ir::Graph& graph, const ir::Node& view, const Index& index);
// The other way, for an invertible view.
Index ResultIndex(Code& code, const ir::Graph& graph, const ir::Node& view, const Index& index);

// The element at `index` as a kernel expression, if the node is made of ranges and dims alone.
std::optional<Expr> AsExpression(Code& code, const ir::Graph& graph, ir::NodeId id,
                                 const Index& index);

}  // namespace weft::compiler
