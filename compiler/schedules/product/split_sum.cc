// A tile for several work-items, which take its steps in turns, for products with too few tiles to
// fill a GPU: short sentences, small images, a matrix times a vector. With 16 slices, a group has 4
// tiles:
//
//     for (int k = 4 * slice; k < depth; k += 4 * 16) ...  // private_sum.h
//     parts[0..7][slice][tile] = a00, ..., a31;
//     barrier(CLK_LOCAL_MEM_FENCE);
//     if (slice < 8) store(vector number slice, the sum of parts[slice][0..15][tile]);
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/product/private_sum.h"
#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

namespace {

void Write(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
           int64_t in_group) {
  Code& code = emitter.code();
  const auto operands = problem.operands(emitter, PackedWeights(emitter, tiling));
  const Index item = code.WorkItem();
  const Expr& slice = item[2];
  const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
  // Items past the last tile repeat it, since they must reach the barrier.
  const Index tiles = code.Sizes(TileCounts(problem, tiling));
  const Expr last = Product(tiles) - 1;
  const Expr number = item[1] * in_group + item[3];
  Index at = code.Unflatten(code.NameIndex("tile", code.Int(Min(number, last)), last + 1), tiles);
  for (size_t i = 0; i < at.size(); ++i) at[i] = code.NameIndex("g", code.Int(at[i]), tiles[i]);

  const Expr first_row = at[0] * tiling.rows;
  const PrivateSum sum = {.rows = RowsFrom(emitter, problem, tiling, batch, first_row),
                          .first_row = first_row,
                          .first_column = at[1] * tiling.columns(),
                          .slices = {tiling.slices, slice}};
  Tile tile(emitter, problem, tiling);
  SumPrivately(emitter, problem, tiling, *operands, sum, tile);

  const int vectors = tiling.rows * tiling.vectors;
  const DType dtype = tile.accumulator(0, 0).dtype;
  Scratch parts = Scratch::Local(code, dtype, tiling.lanes,
                                 static_cast<int>(in_group * vectors * tiling.slices));
  const auto place = [&](const Expr& vector, const Expr& from) {
    return code.Int((vector * tiling.slices + from) * in_group + item[3]);
  };
  for (int i = 0; i < vectors; ++i)
    parts.Write(place(i, slice), tile.accumulator(i / tiling.vectors, i % tiling.vectors));
  code.Barrier();

  const Expr rows = code.Size(Product(problem.rows));
  ForEachVector(code, vectors, 1, {.items = sum.slices}, [&](const Expr& vector) {
    const Expr row = first_row + FloorDiv(vector, tiling.vectors);
    code.If(code.AtMost(number, last) && code.AtMost(row, rows - 1), [&] {
      const Val total = Variable(code, Literal(dtype, 0), tiling.lanes);
      code.For("j", tiling.slices, [&](const Expr& from) {
        code.Line(total.text, " += ", parts.Read(place(vector, from), tiling.lanes).text, ";");
      });
      const Index dims = code.Sizes(problem.rows);
      tile.StoreVector(*operands, batch,
                       code.Unflatten(code.NameIndex("row", code.Int(row), rows), dims),
                       at[1] * tiling.vectors + Mod(vector, tiling.vectors), total);
    });
  });
}

}  // namespace

Launch SplitSum(const ProductProblem& problem, const Tiling& tiling, int group_size) {
  const int64_t in_group = group_size / tiling.slices;
  const Grid grid = {
      {Product(problem.batch), CeilDiv(Product(TileCounts(problem, tiling)), in_group),
       tiling.slices, in_group},
      group_size};
  return {problem.name, grid, problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling, in_group); }};
}

}  // namespace weft::compiler
