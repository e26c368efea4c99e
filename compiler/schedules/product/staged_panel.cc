#include "weft/compiler/schedules/product/staged_panel.h"

#include "weft/compiler/schedules/product/dot_tiles.h"

namespace weft::compiler {

bool ShouldStage(const Task& task, const ProductProblem& problem, const Tiling& tiling) {
  constexpr int64_t kMostElements = 1 << 16;
  const int64_t elements = (problem.depth * tiling.columns()).AsConstant().value_or(0);
  return problem.is_matmul &&
         (task.IsQuantised(task.anchor().operands[1]) || LiesAlongSum(task, 1)) &&
         tiling.panel == 0 && elements > 0 && elements <= kMostElements;
}

Scratch StagePanel(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                   const Index& batch, const Expr& first_column) {
  Code& code = emitter.code();
  Scratch panel(code, emitter.anchor().type.dtype, tiling.lanes,
                static_cast<int>(problem.depth.constant() * tiling.vectors));
  const Expr columns = code.Size(problem.columns);
  const auto fill = [&](bool clamp, int64_t unrolled) {
    code.For("k", FloorDiv(problem.depth, unrolled), [&](const Expr& k) {
      code.InLanes(tiling.lanes, [&](const Expr& lane) {
        for (int64_t i = 0; i < unrolled * tiling.vectors; ++i) {
          const Expr column = first_column + i % tiling.vectors * tiling.lanes + lane;
          Index index = batch;
          index.insert(index.end(), {k * unrolled + i / tiling.vectors,
                                     clamp ? Min(column, columns - 1) : column});
          const Val value = emitter.Emit(emitter.anchor().operands[1], index);
          panel.Write(code.Int(k * unrolled * tiling.vectors + i),
                      {Spread(value, tiling.lanes), value.dtype, tiling.lanes});
        }
      });
    });
  };
  // Two steps at a time, so that it is known which half of a byte each 4-bit weight is.
  code.If(
      code.AtMost(first_column + tiling.columns(), columns),
      [&] { fill(false, Mod(problem.depth, 2) == 0 ? 2 : 1); }, [&] { fill(true, 1); });
  return panel;
}

}  // namespace weft::compiler
