#include "weft/compiler/schedules/product/private_sum.h"

#include <vector>

#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

using Left = ProductOperands::Left;
using Right = ProductOperands::Right;

// The rows that each copy of the sum computes, falling. The last tile takes the least that covers
// it.
std::vector<int> Heights(const Profile& profile, const ProductProblem& problem,
                         const Tiling& tiling, bool padded) {
  std::vector<int> heights = {tiling.rows};
  // A window's sum is too much code to repeat.
  if (problem.depth != problem.inner_depth || !padded) return heights;
  const int64_t last = Mod(Product(problem.rows), tiling.rows).AsConstant().value_or(-1);
  for (const int height : last < 0 ? profile.short_rows : std::vector{static_cast<int>(last)}) {
    if (height > 0 && height < heights.back()) heights.push_back(height);
  }
  return heights;
}

// One copy of the sum.
struct Steps {
  // Step `k` or, if that varies by lane, one step for each lane.
  void AddStep(const Expr& k, Left left, Right right) const {
    const int steps = code.LanesAt({k});
    std::vector<std::vector<Val>> vectors(tiling.vectors);
    for (int step = 0; step < steps; ++step) {
      const Expr at = steps > 1 ? code.AtLane(k, step) : k;
      code.InLanes(tiling.lanes, [&](const Expr& lane) {
        for (int v = 0; v < tiling.vectors; ++v) {
          Expr column =
              FirstColumn(problem, tiling, FloorDiv(sum.first_column, tiling.lanes) + v) + lane;
          if (last_column) column = Min(column, *last_column);
          vectors[v].push_back(
              sum.staged != nullptr
                  ? sum.staged->Read(code.Int(at * tiling.vectors + v), tiling.lanes)
                  : right(at, column));
        }
      });
    }
    if (!sum.each_step.empty()) code.Line(sum.each_step);
    for (int r = 0; r < height; ++r) {
      const Val scalars = left(r, k);
      for (int v = 0; v < tiling.vectors; ++v)
        AddProducts(code, tile.accumulator(r, v), scalars, vectors[v], tiling.halves);
    }
  }

  // The steps in the lanes of `k`, whose left operands are first widened into an array: one by one,
  // a processor takes longer over that than over the products.
  void AddWidenedSteps(const Expr& k, Left left, Right right) const {
    const int64_t lanes = code.lanes();
    const Expr first = code.AtLane(k, 0);
    Scratch widened(code, DType::kF32, code.lanes(), height);
    for (int r = 0; r < height; ++r) widened.WriteAt(r * lanes + k - first, left(r, k));
    code.ForRolled("k", lanes, [&](const Expr& step) {
      AddStep(
          first + step, [&](int r, const Expr&) { return widened.ReadAt(r * lanes + step); },
          right);
    });
  }

  void operator()(const Expr& depth, Left left, Right right) const {
    const Expr extent = code.Size(depth);
    // A constant remainder is unrolled, so that each channel of a texel is known by name.
    const int64_t rest = widens ? 0 : extent.AsConstant().value_or(0) % depth_lanes;
    const auto add = [&](Chunk chunk) {
      chunk.items = sum.slices;
      ForEachVector(code, extent - rest, depth_lanes, chunk, [&](const Expr& k) {
        if (widens && code.Varies(k)) {
          AddWidenedSteps(k, left, right);
        } else {
          AddStep(k, left, right);
        }
      });
    };
    if (tile.StartPartialSums(depth)) {
      code.For("part", code.Size(CeilDiv(depth - rest, Tile::kStepsPerPartialSum)),
               [&](const Expr& part) {
                 add({part, Tile::kStepsPerPartialSum / depth_lanes});
                 tile.EndPartialSum();
               });
      tile.CollectPartialSums();
    } else {
      add({});
    }
    if (rest == 0) return;
    code.If(code.AtMost(sum.slices.local_id, 0), [&] {
      for (int64_t k = rest; k > 0; --k) AddStep(extent - k, left, right);
    });
  }

  Code& code;
  const ProductProblem& problem;
  const Tiling& tiling;
  const PrivateSum& sum;
  Tile& tile;
  int depth_lanes;
  bool widens = false;
  int height = 0;
  std::optional<Expr> last_column;  // If the tile may reach past it.
};

void SumByHeight(ProductOperands& operands, Steps steps, absl::Span<const int> heights,
                 const Expr& rows_left) {
  Code& code = steps.code;
  steps.height = heights[0];
  code.If(
      heights.size() > 1 ? Predicate(absl::StrCat(code.Int(rows_left), " > ", heights[1]))
                         : Predicate(),
      [&] { operands.Sum(steps.sum.rows, steps); },
      [&] { SumByHeight(operands, steps, heights.subspan(1), rows_left); });
}

}  // namespace

TileRows RowsFrom(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                  const Index& batch, const Expr& first_row) {
  TileRows tile = {.batch = batch,
                   .branches = emitter.profile().lockstep ? TileRows::Branches::kUniform
                                                          : TileRows::Branches::kFree};
  for (int r = 0; r < tiling.rows; ++r)
    tile.rows.push_back(ClampedRow(emitter, problem, first_row + r));
  return tile;
}

void SumPrivately(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                  ProductOperands& operands, const PrivateSum& sum, Tile& tile) {
  if (problem.own_sum) return problem.own_sum(emitter, tiling, sum, tile);
  Code& code = emitter.code();
  const bool padded = tiling.padded || sum.staged != nullptr;
  const std::vector<int> heights = Heights(emitter.profile(), problem, tiling, padded);
  const Expr rows_left = code.Size(Product(problem.rows)) - sum.first_row;
  Steps steps = {code, problem, tiling, sum, tile, emitter.profile().depth_lanes};
  if (emitter.profile().blocks_for_cache() && emitter.IsHalf(emitter.anchor().operands[0])) {
    steps.widens = true;
    steps.depth_lanes = LanesFor(problem.inner_depth, emitter.profile().wide_lanes);
  }
  const auto write = [&] {
    code.If(
        padded ? Predicate()
               : code.AtMost(sum.first_column + tiling.columns(), code.Size(problem.columns)),
        [&] { SumByHeight(operands, steps, heights, rows_left); },
        [&] {
          steps.last_column = code.Size(problem.columns) - 1;
          SumByHeight(operands, steps, heights, rows_left);
        });
  };
  emitter.profile().is_short_of_registers() ? code.KeepRolled(write) : write();
}

}  // namespace weft::compiler
