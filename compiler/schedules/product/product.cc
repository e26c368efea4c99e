#include "weft/compiler/schedules/product/product.h"

#include <algorithm>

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
  // Most of a work-group would idle on a thin product.
  tiling.local = profile.local_depth > 0 && rows >= 16 && columns >= 16;
  tiling.rows =
      tiling.local ? profile.local_rows : static_cast<int>(std::clamp<int64_t>(rows, 1, tile.rows));
  tiling.vectors = tiling.local ? 1 : tile.vectors;
  if (!problem.weights) return tiling;

  const std::vector<ir::NodeId>& operands = task.anchor().operands;
  if (!task.IsTexture(operands[1]))
    tiling.panel = tiling.columns() * (tiling.local ? tiling.rows : 1);
  tiling.padded = true;  // A panel is filled with zeros, and an image is clamped.
  tiling.halves = profile.half_products && RoundingOf(task.anchor()).half &&
                  task.IsHalf(operands[0]) && task.IsHalf(operands[1]);
  return tiling;
}

Variant VariantFor(const Task& task, const ProductProblem& problem, const Tiling& tiling,
                   const Expr& runs) {
  auto* algorithm = task.profile().block_bytes > 0 ? CacheBlocks : RegisterTiles;
  if (tiling.local) algorithm = LocalTiles;
  Variant variant = {.launches = {algorithm(task, problem, tiling)}, .runs = runs};
  if (const auto& weights = problem.weights; weights && tiling.panel > 0) {
    variant.tensors.weights[task.anchor().operands[1]] = {
        weights->dims, {weights->order, weights->column_axis, tiling.panel}};
  }
  return variant;
}

}  // namespace

std::vector<Variant> ProductVariants(const Task& task, const ProductProblem& problem) {
  const Tiling tiling = ChooseTiling(task, problem);
  // A profile with short tiles meets few rows within the one kernel.
  if (!problem.is_matmul || !problem.weights || !problem.batch.empty() ||
      !task.profile().short_rows.empty())
    return {VariantFor(task, problem, tiling, 1)};
  // For few rows, the smallest tile gives the most work-items. It reads the same panels.
  Tiling thin = tiling;
  thin.local = false;
  thin.rows = thin.vectors = 1;
  const Expr few = IsAtMost(task, Product(problem.rows), task.profile().few_rows);
  return {VariantFor(task, problem, tiling, 1 - few), VariantFor(task, problem, thin, few)};
}

std::optional<Accessor> PackedWeights(Emitter& emitter, const Tiling& tiling) {
  if (tiling.panel == 0) return std::nullopt;
  return emitter.Weights(emitter.anchor().operands[1]);
}

int64_t QuantisedPanel(const Profile& profile) {
  return int64_t{profile.lanes} * profile.tiles[0].vectors;
}

}  // namespace weft::compiler
