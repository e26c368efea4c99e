// A block of the result for each work-group, through local memory, for desktop GPUs. The block has
// as many rows as the group has items. With 64 items and tiles of 8 rows by one vector, they stand
// 8 by 8:
//
//     for (int block = 0; block < depth / 16; ++block) {
//       lefts[0..15][id] = left[row + id][16 * block...];  // Each item brings in one row,
//       rights[slot] = right[...];                          // and a share of the columns.
//       barrier(CLK_LOCAL_MEM_FENCE);
//       for (int k = 0; k < 16; ++k)
//         for (each r of 8) a[r] += lefts[k][id / 8 * 8 + r] * rights[k][id % 8];
//       barrier(CLK_LOCAL_MEM_FENCE);
//     }
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/product/product.h"
#include "weft/compiler/schedules/product/tile.h"

namespace weft::compiler {

namespace {

using Left = ProductOperands::Left;
using Right = ProductOperands::Right;

// One copy of the sum. All items of the group run it together.
struct LocalSum {
  void LoadLeft(Scratch& lefts, Left left, const Expr& extent, const Expr& part) const {
    const Chunk chunk = {part, block / depth_lanes};
    ForEachVector(code, extent, depth_lanes, chunk, [&](const Expr& k) {
      const Val value = left(0, k);
      for (int lane = 0; lane < code.lanes(); ++lane) {
        const Expr step = (code.Varies(k) ? code.AtLane(k, lane) : k) - part * block;
        lefts.Write(code.Int(step * group + local_id), Lane(value, lane));
      }
    });
  }

  // The vector that goes in `slot`, of the steps from `first` on.
  void LoadRight(Scratch& rights, Right right, const Expr& extent, const Expr& first,
                 const Expr& slot) const {
    const int lanes = tiling.lanes;
    const Expr k = code.NameIndex("k", code.Int(first + FloorDiv(slot, tiling.rows)), extent);
    const Expr start = first_column + Mod(slot, tiling.rows) * lanes;
    const Expr columns = code.Size(problem.columns);
    const auto load = [&](bool clamp) {
      code.InLanes(lanes, [&](const Expr& lane) {
        const Val value = right(k, clamp ? Min(start + lane, columns - 1) : start + lane);
        rights.Write(code.Int(slot), {Spread(value, lanes), value.dtype, lanes});
      });
    };
    code.If(
        tiling.padded ? Predicate() : code.AtMost(start + lanes, columns), [&] { load(false); },
        [&] { load(true); });
  }

  void AddStep(Scratch& lefts, Scratch& rights, const Expr& k) const {
    const Val vector =
        rights.Read(code.Int(k * tiling.rows + Mod(local_id, tiling.rows)), tiling.lanes);
    const Expr first_row = FloorDiv(local_id, tiling.rows) * tiling.rows;
    for (int r = 0; r < tiling.rows; ++r)
      MultiplyAdd(code, tile.accumulator(r, 0), lefts.Read(code.Int(k * group + first_row + r), 1),
                  vector);
  }

  void operator()(const Expr& depth, Left left, Right right) const {
    const DType dtype = tile.accumulator(0, 0).dtype;
    const Expr extent = code.Size(depth);
    Scratch lefts = Scratch::Local(code, dtype, 1, static_cast<int>(block * group));
    Scratch rights =
        Scratch::Local(code, dtype, tiling.lanes, static_cast<int>(block * tiling.rows));
    const bool in_parts = tile.StartPartialSums(depth);
    code.For("block", code.Size(CeilDiv(depth, block)), [&](const Expr& part) {
      const Expr count = Min(block, extent - part * block);
      LoadLeft(lefts, left, extent, part);
      code.For("j", CeilDiv(block * tiling.rows, group), [&](const Expr& turn) {
        const Expr slot = turn * group + local_id;
        code.If(code.AtMost(FloorDiv(slot, tiling.rows), count - 1),
                [&] { LoadRight(rights, right, extent, part * block, slot); });
      });
      code.Barrier();
      code.For("k", 0, count, block, [&](const Expr& k) { AddStep(lefts, rights, k); });
      if (in_parts)
        code.If(code.AtMost(Mod(part + 1, Tile::kStepsPerPartialSum / block), 0),
                [&] { tile.EndPartialSum(); });
      code.Barrier();
    });
    tile.CollectPartialSums();
  }

  Code& code;
  const ProductProblem& problem;
  const Tiling& tiling;  // The group's items stand in `tiling.rows` columns.
  Tile& tile;
  int64_t group;
  int64_t block;  // The steps that are in local memory at a time.
  int depth_lanes;
  Expr local_id;
  Expr first_column;  // Of the group.
};

void Write(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling) {
  Code& code = emitter.code();
  const Profile& profile = emitter.profile();
  const int64_t group = profile.work_group_size;
  const auto operands = problem.operands(emitter, PackedWeights(emitter, tiling));
  const Index item = code.WorkItem();
  const Expr& local_id = item[3];
  const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
  const TileRows loaded = {batch, {ClampedRow(code, problem, item[1] * group + local_id)}};
  Tile tile(emitter, problem, tiling);
  operands->Sum(
      loaded, LocalSum{code, problem, tiling, tile, group, profile.local_depth, profile.depth_lanes,
                       local_id, item[2] * tiling.rows * tiling.lanes});

  const Expr across = item[2] * tiling.rows + Mod(local_id, tiling.rows);
  const Expr vectors = code.Size(CeilDiv(problem.columns, tiling.lanes));
  code.If(code.AtMost(across, vectors - 1), [&] {
    tile.Store(*operands, batch, item[1] * group + FloorDiv(local_id, tiling.rows) * tiling.rows,
               code.NameIndex("panel", code.Int(across), vectors));
  });
}

}  // namespace

Launch LocalTiles(const Task& task, const ProductProblem& problem, const Tiling& tiling) {
  const int group = task.profile().work_group_size;
  const Grid grid = {{Product(problem.batch), CeilDiv(Product(problem.rows), group),
                      CeilDiv(problem.columns, tiling.rows * tiling.columns()), group},
                     group};
  return {problem.name, grid, problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling); }};
}

}  // namespace weft::compiler
