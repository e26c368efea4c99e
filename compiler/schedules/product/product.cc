#include "weft/compiler/schedules/product/product.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/rounding.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {

namespace {

Tiling ChooseTiling(const Task& task, const ProductProblem& problem) {
  const Profile& profile = task.profile();
  const int64_t rows = Product(problem.rows).AsConstant().value_or(kInt64Max);
  const int64_t columns = std::max<int64_t>(problem.columns.AsConstant().value_or(INT32_MAX), 1);
  Tiling tiling = {profile.lanes};
  while (tiling.lanes / 2 >= columns) tiling.lanes /= 2;
  if (task.writes_texels()) tiling.lanes = texture::kTexelLanes;
  // The tile that wastes the fewest columns. A narrow one loads more for each multiply-add, so it
  // has to save a good share of them.
  const Profile::Tile tile = std::ranges::min(profile.tiles, {}, [&](const Profile::Tile& t) {
    return problem.columns.is_constant()
               ? RoundUp(columns, int64_t{t.vectors} * tiling.lanes) * (t.vectors == 1 ? 5 : 4)
               : 0;
  });
  tiling.rows = static_cast<int>(std::clamp<int64_t>(rows, 1, tile.rows));
  tiling.vectors = tile.vectors;
  // Each row of a window keeps its position in registers too.
  if (problem.depth != problem.inner_depth && profile.is_short_of_registers())
    tiling.rows = std::min(tiling.rows, 3);
  if (!problem.weights) return tiling;

  const std::vector<ir::NodeId>& operands = task.anchor().operands;
  tiling.in_texture = task.IsTexture(operands[1]);
  if (!tiling.in_texture) tiling.panel = tiling.columns();
  // A panel is filled up with zeros, and so is the last texel.
  tiling.padded = !tiling.in_texture || tiling.lanes <= texture::kTexelLanes;
  tiling.halves = profile.half_products && RoundingOf(task.anchor()).half &&
                  task.IsHalf(operands[0]) && task.IsHalf(operands[1]);
  return tiling;
}

// Most of a work-group would idle on a thin product, and a sum of one block is too short to pay.
bool SuitsLocalMemory(const Profile& profile, const ProductProblem& problem) {
  return profile.local_depth > 0 &&
         Mod(problem.inner_depth, profile.local_depth).AsConstant() == 0 &&
         problem.inner_depth.is_constant() && problem.depth != profile.local_depth &&
         Product(problem.rows).AsConstant().value_or(kInt64Max) >= 16 &&
         problem.columns.AsConstant().value_or(kInt64Max) >=
             int64_t{profile.local_rows} * profile.lanes;
}

// Two vectors, unless the product is narrow, and needs the work-items more than the larger tile,
// or has a window, whose positions need the registers.
Tiling InLocalMemory(const Profile& profile, const ProductProblem& problem, Tiling tiling) {
  constexpr int64_t kNarrow = 256;
  tiling.local = true;
  tiling.rows = profile.local_rows;
  tiling.vectors = problem.columns.AsConstant().value_or(kInt64Max) <= kNarrow ||
                           problem.depth != problem.inner_depth
                       ? 1
                       : 2;
  return tiling;
}

// With as many slices as leave each a few trips of its loop. The tile is small enough for a group's
// sums to fit in local memory.
Tiling InSlices(const ProductProblem& problem, Tiling tiling, int group_size) {
  constexpr int64_t kLeastSteps = 16;
  constexpr int kMostSlices = 16;
  const int64_t depth = problem.inner_depth.AsConstant().value_or(kInt64Max);
  while (tiling.slices < std::min(kMostSlices, group_size) &&
         depth / tiling.slices >= 2 * kLeastSteps)
    tiling.slices *= 2;
  if (tiling.slices == 1) return tiling;
  tiling.rows = std::min(tiling.rows, 4);
  tiling.vectors = std::min(tiling.vectors, 2);
  return tiling;
}

Variant VariantOf(const Task& task, const ProductProblem& problem, const Tiling& tiling,
                  Launch launch) {
  Variant variant = {{std::move(launch)}};
  if (const auto& weights = problem.weights; weights && tiling.panel > 0) {
    variant.tensors.weights[task.anchor().operands[1]] = {
        weights->dims, {weights->order, weights->column_axis, tiling.panel}};
  }
  return variant;
}

}  // namespace

std::vector<Variant> ProductVariants(const Task& task, const ProductProblem& problem) {
  const Profile& profile = task.profile();
  const Tiling plain = ChooseTiling(task, problem);
  const int split_group = std::min(profile.work_group_size, 64);
  Tiling large =
      SuitsLocalMemory(profile, problem) ? InLocalMemory(profile, problem, plain) : plain;
  Tiling small = InSlices(problem, plain, split_group);
  if (plain.panel > 0 && (profile.lockstep || large.local)) {
    // One panel has all the columns, so that neighbouring items read neighbouring weights.
    const int64_t block = large.columns() * (large.local ? large.rows : 1);
    large.panel = small.panel =
        RoundUp(std::max<int64_t>(problem.columns.constant(), 1), std::lcm(block, small.columns()));
  }

  auto* algorithm = profile.blocks_for_cache() ? CacheBlocks : RegisterTiles;
  Variant for_large =
      VariantOf(task, problem, large, (large.local ? LocalTiles : algorithm)(task, problem, large));
  if (profile.least_work_items == 0 || (small.slices == 1 && !large.local)) return {for_large};
  Variant for_small = VariantOf(task, problem, small,
                                small.slices > 1 ? SplitSum(problem, small, split_group)
                                                 : RegisterTiles(task, problem, small));
  // Counted without the items that would only fill up a block.
  for_small.runs = IsAtMost(task, Product(problem.batch) * Product(TileCounts(problem, large)),
                            profile.least_work_items - 1);
  for_large.runs = 1 - for_small.runs;
  return {for_large, for_small};
}

ir::Shape TileCounts(const ProductProblem& problem, const Tiling& tiling) {
  return {CeilDiv(Product(problem.rows), tiling.rows), CeilDiv(problem.columns, tiling.columns())};
}

Expr FirstColumn(const ProductProblem& problem, const Tiling& tiling, const Expr& vector) {
  const int64_t block = tiling.columns() * (tiling.local ? tiling.rows : 1);
  if (!tiling.in_texture || !tiling.padded || Mod(problem.columns, block) == 0)
    return vector * tiling.lanes;
  return Min(vector, CeilDiv(problem.columns, tiling.lanes) - 1) * tiling.lanes;
}

std::optional<Accessor> PackedWeights(Emitter& emitter, const Tiling& tiling) {
  if (tiling.panel == 0) return std::nullopt;
  const Accessor weights = emitter.Weights(emitter.anchor().operands[1]);
  return emitter.profile().lockstep ? weights.ByBytes() : weights;
}

int64_t QuantisedPanel(const Profile& profile) {
  // Items that run in step read neighbouring vectors of a panel.
  return int64_t{profile.lanes} * (profile.lockstep ? 8 : profile.tiles[0].vectors);
}

}  // namespace weft::compiler
