// The sum of a tile in one work-item, straight from the operands. For 2 rows and 2 vectors:
//
//     for (int k = 0; k < depth; ++k) {
//       const float8 b0 = right[k][column], b1 = right[k][column + 8];
//       a00 += left[row][k] * b0;      a01 += left[row][k] * b1;
//       a10 += left[row + 1][k] * b0;  a11 += left[row + 1][k] * b1;
//     }
#pragma once

#include <string>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/product/tile.h"

namespace weft::compiler {

struct PrivateSum {
  TileRows rows;
  Expr first_row;
  Expr first_column;
  Cooperation slices;  // The items that take the steps in turns, if this one takes only its share.
  // The tile's columns of the right operand, step by step, if they have been worked out already.
  Scratch* staged = nullptr;
  std::string each_step;  // A line to add to each step.
};

void SumPrivately(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                  ProductOperands& operands, const PrivateSum& sum, Tile& tile);

// The rows of the tile that starts at `first_row`.
TileRows RowsFrom(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                  const Index& batch, const Expr& first_row);

}  // namespace weft::compiler
