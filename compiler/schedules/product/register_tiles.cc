// One tile for each work-item, with no loop but the sum. It suits GPUs that gain little from local
// memory, and products that are too thin to fill a work-group's block.
//
//     const int row = g1 * 4, column = g2 * 8;
//     float4 a00 = 0.0f, ..., a31 = 0.0f;
//     for (int k = 0; k < depth; k += 4) ...  // private_sum.h
//     for (int r = row; r < min(row + 4, rows); ++r) store(r, column);
#include "weft/compiler/schedules/product/private_sum.h"
#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

namespace {

void Write(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling) {
  Code& code = emitter.code();
  const auto operands = problem.operands(emitter, PackedWeights(emitter, tiling));
  const Index item = code.WorkItem();
  const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
  const Expr first_row = item[1] * tiling.rows;
  const PrivateSum sum = {RowsFrom(emitter, problem, tiling, batch, first_row), first_row,
                          item[2] * tiling.columns()};
  Tile tile(emitter, problem, tiling);
  SumPrivately(emitter, problem, tiling, *operands, sum, tile);
  tile.Store(*operands, batch, first_row, item[2]);
}

}  // namespace

Launch RegisterTiles(const Task& task, const ProductProblem& problem, const Tiling& tiling) {
  const ir::Shape tiles = TileCounts(problem, tiling);
  const Grid grid = {{Product(problem.batch), tiles[0], tiles[1]}, task.profile().work_group_size};
  return {problem.name, grid, problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling); }};
}

}  // namespace weft::compiler
