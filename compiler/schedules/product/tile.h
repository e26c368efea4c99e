// The accumulators of one tile of a product's result.
#pragma once

#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

// Row number `row` of the problem, or the last one if it is past that.
Index ClampedRow(Emitter& emitter, const ProductProblem& problem, const Expr& row);

class Tile {
 public:
  // A sum that may be long is made of partial sums of this many steps, which keeps its rounding
  // error small.
  static constexpr int64_t kStepsPerPartialSum = 1024;

  // Declares the accumulators, as zeros.
  Tile(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling);

  const Val& accumulator(int row, int vector) const {
    return accumulators_[row * tiling_.vectors + vector];
  }

  // Declares a second set of variables for the partial sums so far, unless `depth` steps are few.
  bool StartPartialSums(const Expr& depth);
  // Adds the accumulators to those, and clears them.
  void EndPartialSum() { Move(accumulators_, earlier_); }
  // Puts the whole sum back in the accumulators.
  void CollectPartialSums() { Move(earlier_, accumulators_); }

  // Has the cache fetch where the tile will be stored, while a short sum is made.
  void PrefetchResult(const ProductOperands& operands, const TileRows& rows, const Expr& across);
  // Applies the product's consumers, and stores what lies within the result. The tile is number
  // `across` among those of its rows.
  void Store(const ProductOperands& operands, const Index& batch, const Expr& first_row,
             const Expr& across);

  // The same for one vector of one row, whose `number` counts from the row's start.
  void StoreVector(const ProductOperands& operands, const Index& batch, const Index& row,
                   const Expr& number, const Val& value);

 private:
  void StoreFromRegisters(const ProductOperands& operands, const Index& batch,
                          const Expr& first_row, const Expr& across);
  bool ColumnsLieApart(const ProductOperands& operands, const Index& batch);
  void StoreByColumns(const ProductOperands& operands, const Index& batch, const Expr& first_row,
                      const Expr& across, Scratch& finished);
  void Move(const std::vector<Val>& from, const std::vector<Val>& to);

  Emitter& emitter_;
  Code& code_;
  const ProductProblem& problem_;
  const Tiling& tiling_;
  std::vector<Val> accumulators_;  // Row by row.
  std::vector<Val> earlier_;
};

}  // namespace weft::compiler
