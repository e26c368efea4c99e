// The loop nests of kernels. Each opens its loops and leaves the values within them to the emitter.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

// Each returns the arithmetic operations of the anchor, as a graph expression.
Expr ScheduleElementwise(Emitter& emitter);
// Reductions, with the elementwise ops and reductions of the same rows that follow them.
Expr ScheduleRows(Emitter& emitter);
Expr ScheduleScan(Emitter& emitter);
Expr ScheduleScatterData(Emitter& emitter);
Expr ScheduleScatter(Emitter& emitter);
Expr ScheduleSort(Emitter& emitter);
// Pooling and depthwise convolution.
Expr ScheduleWindow(Emitter& emitter);
Expr ScheduleWinogradInput(Emitter& emitter);
Expr ScheduleWinogradOutput(Emitter& emitter);
Expr ScheduleMatMul(Emitter& emitter);
// Attention.
Expr ScheduleFewQueries(Emitter& emitter);
Expr ScheduleManyQueries(Emitter& emitter);
// Any other convolution, as a product whose rows are output positions.
Expr ScheduleConv(Emitter& emitter);

}  // namespace weft::compiler
