// A block of tiles for each work-item, for processors with caches. An item passes its rows over one
// panel of the weights, and meanwhile prefetches the next item's panel:
//
//     size_t ahead = address of the next panel;
//     for (int tile = begin; tile < end; ++tile) {
//       float8 a00 = 0.0f, ..., a51 = 0.0f;
//       for (int k = 0; k < depth; ++k) { PREFETCH(ahead += pace); ... }  // private_sum.h
//       store(tile * 6, panel * 16);
//     }
//
// Neighbouring items take the same rows and the next panel, so the rows stay in the cache. Weights
// that fit the cache whole are not shared out: an item then takes all panels for each of its tiles.
#include <algorithm>

#include "weft/compiler/codegen/prefetch.h"
#include "weft/compiler/schedules/product/private_sum.h"
#include "weft/compiler/schedules/product/product.h"
#include "weft/compiler/schedules/product/staged_panel.h"

namespace weft::compiler {

namespace {

// In graph expressions.
struct Blocks {
  Expr tiles;   // Down the rows.
  Expr blocks;  // Of those.
  Expr panels;
  bool all_panels = false;  // One item takes them all.
  bool prefetch = false;
  bool staged = false;
  // Items are numbered by block and then by batch, so that a core keeps the rows that it has in the
  // steps before and after.
  bool blocks_first = false;
};

Blocks Decide(const Task& task, const ProductProblem& problem, const Tiling& tiling) {
  const Profile& profile = task.profile();
  const bool is_cached = profile.cached_weight_bytes > 0 && tiling.panel > 0;
  // Of one batch.
  const int64_t weight_bytes = (problem.depth * problem.columns).AsConstant().value_or(0) *
                               SizeOf(task.StorageOf(task.anchor().operands[1]).dtype);
  Blocks plan = {.tiles = CeilDiv(Product(problem.rows), tiling.rows),
                 .panels = CeilDiv(problem.columns, tiling.columns()),
                 .all_panels = is_cached && weight_bytes <= profile.cached_weight_bytes,
                 .staged = !problem.own_sum && ShouldStage(task, problem, tiling)};
  plan.prefetch = is_cached && (!plan.all_panels || Product(problem.batch) != 1);

  constexpr int64_t kLeastTiles = 4;
  constexpr int64_t kMostTiles = 32;
  const int64_t row_bytes =
      std::clamp<int64_t>(problem.row_elements.AsConstant().value_or(256), 1, 1 << 20) * 4;
  int64_t tiles = profile.block_bytes / (row_bytes * tiling.rows);
  if (plan.all_panels) tiles = profile.cached_weight_bytes * 2 / std::max<int64_t>(weight_bytes, 1);
  if (plan.staged) tiles = kMostTiles;
  plan.blocks_first = problem.weights && Product(problem.batch) != 1;
  plan.blocks = CeilDiv(plan.tiles, std::clamp(tiles, kLeastTiles, kMostTiles));
  if (plan.blocks_first) {
    // Each block reads all the weights, which pays if its rows are not much smaller.
    const int64_t depth = problem.depth.AsConstant().value_or(1);
    const int64_t columns = problem.columns.AsConstant().value_or(1);
    const int64_t least =
        depth * columns / std::max<int64_t>(4 * (depth + columns) * tiling.rows, 1) + 1;
    plan.blocks = Max(Min(FloorDiv(plan.tiles, least), 2), CeilDiv(plan.tiles, kMostTiles));
    plan.blocks = Max(plan.blocks, Min(plan.tiles, 1));
  }
  return plan;
}

// Returns the line that each step of the sum needs. The next item's weights are fetched evenly over
// the steps of this one's tiles, [begin, end); an item with all panels fetches those of the next
// batch.
std::string StartPrefetch(Code& code, const ProductProblem& problem, const Tiling& tiling,
                          const Blocks& plan, const Accessor& weights, const Index& item,
                          const Expr& begin, const Expr& end) {
  const Expr next = item[0] * plan.panels + (plan.all_panels ? plan.panels : item[2] + 1);
  code.Line("size_t ahead = ", weights.IntegerAddress(next * problem.depth * tiling.columns()),
            ";");
  code.Line("const size_t pace = ",
            code.Int(CeilDiv(tiling.columns() * weights.element_bytes(), Max(end - begin, 1))),
            ";");
  return Prefetch(code, "ahead += pace");
}

void Write(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
           const Blocks& plan) {
  Code& code = emitter.code();
  const std::optional<Accessor> weights = PackedWeights(emitter, tiling);
  const auto operands = problem.operands(emitter, weights);
  Index item = code.WorkItem();
  if (plan.blocks_first) std::swap(item[0], item[1]);
  const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
  // Blocks differ by at most one tile, since a driver may hand each core a fixed share of them.
  const Expr share = code.Size(FloorDiv(plan.tiles, Max(plan.blocks, 1)));
  const Expr spare = code.Size(Mod(plan.tiles, Max(plan.blocks, 1)));
  const Expr begin = code.Simplify(item[1] * share + Min(item[1], spare));
  const Expr end = code.Simplify((item[1] + 1) * share + Min(item[1] + 1, spare));

  PrivateSum sum;
  if (plan.prefetch && weights)
    sum.each_step = StartPrefetch(code, problem, tiling, plan, *weights, item, begin, end);
  std::optional<Scratch> staged;
  if (plan.staged)
    sum.staged =
        &staged.emplace(StagePanel(emitter, problem, tiling, batch, item[2] * tiling.columns()));
  code.For("tile", begin, end, code.Size(plan.tiles), [&](const Expr& number) {
    sum.first_row = number * tiling.rows;
    sum.rows = RowsFrom(emitter, problem, tiling, batch, sum.first_row);
    code.For("panel", plan.all_panels ? plan.panels : 1, [&](const Expr& own) {
      const Expr panel = item[2] + own;
      sum.first_column = panel * tiling.columns();
      Tile tile(emitter, problem, tiling);
      tile.PrefetchResult(*operands, sum.rows, panel);
      SumPrivately(emitter, problem, tiling, *operands, sum, tile);
      tile.Store(*operands, batch, sum.first_row, panel);
    });
  });
}

}  // namespace

Launch CacheBlocks(const Task& task, const ProductProblem& problem, const Tiling& tiling) {
  const Blocks plan = Decide(task, problem, tiling);
  Grid grid = {{Product(problem.batch), plan.blocks, plan.all_panels ? 1 : plan.panels},
               task.profile().work_group_size};
  if (plan.blocks_first) std::swap(grid.extents[0], grid.extents[1]);
  return {problem.name, grid, problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling, plan); }};
}

}  // namespace weft::compiler
