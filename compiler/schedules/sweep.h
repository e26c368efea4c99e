// Launches that visit each element of a shape. One axis is taken in vectors, and the others make
// rows. A work-item gets a run of rows, or a run of one row's vectors, by the profile's budget:
//
//     for (int row = g0 * ROWS; row < min(g0 * ROWS + ROWS, rows); ++row)
//       for (int i = g1 * VECTORS; i < min(g1 * VECTORS + VECTORS, length / 8); ++i)
//         visit(row, 8 * i + lane);
//
// On a GPU both runs are 1, and no loop is left.
#pragma once

#include <functional>
#include <string>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

struct Sweep {
  ir::Shape shape;
  Layout layout;         // Neighbours in this order share a work-item.
  int vector_axis = -1;  // Or none.
  int most_lanes = 1;
  Expr cost = 1;  // The elements that are read for each.
  // Whether a whole work-group visits each element together.
  bool cooperative = false;
};

using Visit = std::function<void(Emitter& emitter, Index index, const Cooperation& items)>;

Launch SweepLaunch(const Task& task, std::string name, const Sweep& sweep, Expr flops, Visit visit);

}  // namespace weft::compiler
