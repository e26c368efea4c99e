// The storage of a fallback, which runs where a program's images would not fit or cannot be had.
#pragma once

#include "weft/compiler/decisions/storage.h"

namespace weft::compiler {

// `on_buffers`, but with each constant in the form that it has in `main`, so that its bytes are
// kept once. The plans are of the same groups.
StoragePlan FallbackStorage(const ir::Graph& graph, const StoragePlan& main,
                            StoragePlan on_buffers);

}  // namespace weft::compiler
