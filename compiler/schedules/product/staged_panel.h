// Works out a panel of quantised weights once, for a work-item that passes many tiles over it:
//
//     float8 panel[depth * VECTORS];
//     for (int k = 0; k < depth; ++k)
//       for (each vector v) panel[k * VECTORS + v] = (bytes[k][column + 8 * v] - zero) * scale;
#pragma once

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

// A sum of up to this many steps can be staged, whatever the tile.
inline constexpr int64_t kMostStagedDepth = 1024;

// Whether the right operand takes work to read, and a panel of it fits a private array.
bool ShouldStage(const Task& task, const ProductProblem& problem, const Tiling& tiling);

// Columns past the last repeat it.
Scratch StagePanel(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling,
                   const Index& batch, const Expr& first_column);

}  // namespace weft::compiler
