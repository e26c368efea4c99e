// A block of the result for each work-group, through local memory, for large products on desktop
// GPUs. The block has as many rows as the group has items. With 64 items and tiles of 8 by 8, they
// stand 8 by 8:
//
//     for (int block = 0; block < depth / 16; ++block) {
//       ...bring 16 steps of the block's rows and columns into lefts[k][row] and rights[k][column],
//          with neighbouring items reading neighbouring vectors...
//       barrier(CLK_LOCAL_MEM_FENCE);
//       ...for each k of 16, unrolled:
//         a[0..7][0..1] += lefts[k][id / 8 * 8...] * rights[k][0..1][id % 8];
//       barrier(CLK_LOCAL_MEM_FENCE);
//     }
//
// The depth is whole blocks, so the loop has no test.
#include <algorithm>
#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/product/product.h"
#include "weft/compiler/schedules/product/tile.h"

namespace weft::compiler {

namespace {

using Left = ProductOperands::Left;
using Right = ProductOperands::Right;

// A few neighbouring items load one row of the left operand together, and so have as many rows.
struct RowShare {
  Expr Row(const Expr& local_id, int turn) const {
    return FloorDiv(local_id, items) + group / items * turn;
  }

  int64_t group;
  int lanes;
  int items;
};

// One copy of the sum. All items of the group run it together.
struct LocalSum {
  // The group's items stand in this many columns.
  int64_t across() const { return tiling.rows; }
  // The vectors in a row of the block.
  int64_t width() const { return across() * tiling.vectors; }

  // Of one step in `lefts`. The padding spreads the steps over the banks.
  int64_t stride() const { return group + 4; }

  void LoadLeft(Scratch& lefts, Left left, const Expr& first) const {
    const Expr step = Mod(local_id, share.items) * share.lanes;
    for (int turn = 0; turn < share.items; ++turn) {
      for (int64_t done = 0; done < block; done += int64_t{share.items} * share.lanes) {
        code.InLanes(share.lanes, [&](const Expr& lane) {
          const Val value = left(turn, first + done + step + lane);
          for (int i = 0; i < share.lanes; ++i)
            lefts.Write(code.Int((done + step + i) * stride() + share.Row(local_id, turn)),
                        Lane(value, i));
        });
      }
    }
  }

  // Neighbouring slots are neighbours in memory. In the array, the vectors that neighbouring items
  // will read together are neighbours, which keeps them in different banks.
  void LoadRight(Scratch& rights, Right right, const Expr& first, const Expr& slot) const {
    const Expr step = FloorDiv(slot, width());
    const Expr vector = Mod(slot, width());
    const Expr place =
        step * width() + Mod(vector, tiling.vectors) * across() + FloorDiv(vector, tiling.vectors);
    const Expr start = FirstColumn(problem, tiling, first_vector + vector);
    const Expr columns = code.Size(problem.columns);
    const auto load = [&](bool clamp) {
      code.InLanes(tiling.lanes, [&](const Expr& lane) {
        const Val value =
            right(first + step, clamp ? Min(start + lane, columns - 1) : start + lane);
        rights.Write(code.Int(place), {Spread(value, tiling.lanes), value.dtype, tiling.lanes});
      });
    };
    code.If(
        tiling.padded ? Predicate() : code.AtMost(start + tiling.lanes, columns),
        [&] { load(false); }, [&] { load(true); });
  }

  void AddStep(Scratch& lefts, int row_lanes, Scratch& rights, int64_t k) const {
    std::vector<Val> vectors(tiling.vectors);
    for (int v = 0; v < tiling.vectors; ++v)
      vectors[v] =
          rights.Read(code.Int(k * width() + v * across() + Mod(local_id, across())), tiling.lanes);
    for (int r = 0; r < tiling.rows; r += row_lanes) {
      const Expr element = k * stride() + FloorDiv(local_id, across()) * tiling.rows + r;
      const Val scalars = lefts.Read(code.Int(FloorDiv(element, row_lanes)), row_lanes);
      for (int i = 0; i < row_lanes * tiling.vectors; ++i) {
        MultiplyAdd(code, tile.accumulator(r + i / tiling.vectors, i % tiling.vectors),
                    Lane(scalars, i / tiling.vectors), vectors[i % tiling.vectors]);
      }
    }
  }

  void operator()(const Expr& depth, Left left, Right right) const {
    const DType dtype = tile.accumulator(0, 0).dtype;
    const int row_lanes = std::min(tiling.rows, 4);
    Scratch lefts =
        Scratch::Local(code, dtype, row_lanes, static_cast<int>(block * stride() / row_lanes));
    Scratch rights = Scratch::Local(code, dtype, tiling.lanes, static_cast<int>(block * width()));
    const bool in_parts = tile.StartPartialSums(depth);
    code.For("block", FloorDiv(depth, block), [&](const Expr& part) {
      LoadLeft(lefts, left, part * block);
      for (int64_t first = 0; first < block * width(); first += group) {
        code.If(code.AtMost(first + local_id, block * width() - 1),
                [&] { LoadRight(rights, right, part * block, first + local_id); });
      }
      code.Barrier();
      for (int64_t k = 0; k < block; ++k) AddStep(lefts, row_lanes, rights, k);
      if (in_parts)
        code.If(code.AtMost(Mod(part + 1, Tile::kStepsPerPartialSum / block), 0),
                [&] { tile.EndPartialSum(); });
      code.Barrier();
    });
    tile.CollectPartialSums();
  }

  Code& code;
  const ProductProblem& problem;
  const Tiling& tiling;
  Tile& tile;
  int64_t group;
  int64_t block;  // The steps that are in local memory at a time.
  RowShare share;
  Expr local_id;
  Expr first_vector;  // Of the group's columns.
};

void Write(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling) {
  Code& code = emitter.code();
  const Profile& profile = emitter.profile();
  const int64_t group = profile.work_group_size;
  const auto operands = problem.operands(emitter, PackedWeights(emitter, tiling));
  const Index item = code.WorkItem();
  const Expr& local_id = item[3];
  const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
  const int lanes = std::min(profile.depth_lanes, profile.local_depth);
  // Each row of a window keeps its position in registers.
  const int most_rows = problem.depth == problem.inner_depth ? 4 : 2;
  const RowShare share = {
      group, lanes, std::min({profile.local_depth / lanes, profile.work_group_size, most_rows})};
  TileRows loaded = {.batch = batch, .branches = TileRows::Branches::kBarred};
  for (int turn = 0; turn < share.items; ++turn)
    loaded.rows.push_back(
        ClampedRow(emitter, problem, item[1] * group + share.Row(local_id, turn)));
  Tile tile(emitter, problem, tiling);
  operands->Sum(loaded, LocalSum{code, problem, tiling, tile, group, profile.local_depth, share,
                                 local_id, item[2] * tiling.rows * tiling.vectors});

  const Expr across = item[2] * tiling.rows + Mod(local_id, tiling.rows);
  const Expr tiles = code.Size(CeilDiv(problem.columns, tiling.columns()));
  code.If(code.AtMost(across, tiles - 1), [&] {
    tile.Store(*operands, batch, item[1] * group + FloorDiv(local_id, tiling.rows) * tiling.rows,
               code.NameIndex("panel", code.Int(across), tiles));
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
