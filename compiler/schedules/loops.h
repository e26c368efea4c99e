// The loops that schedules share.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

// The widest vector, up to `most` lanes, that suits a loop over `extent`.
int LanesFor(const Expr& extent, int most);

// A part of a loop: number `index` of the runs of `vectors` vectors. With no vectors, all of it.
struct Chunk {
  Expr index = 0;
  int64_t vectors = 0;
  // Leftovers make one more vector, whose last lanes repeat the last element.
  bool whole_tail = false;
  // If a team of work-items shares the chunk: its size, and this item's number in it.
  int64_t team = 1;
  Expr member = 0;
};

// Visits a chunk of [0, extent), a kernel expression. `body` is called for the code of whole
// vectors, and again, with one lane, for that of what is left over.
void ForEachVector(Code& code, const Expr& extent, int lanes, const Chunk& chunk,
                   absl::FunctionRef<void(const Expr& position)> body);

inline int VectorsFor(int64_t elements, int lanes) {
  return static_cast<int>((elements + lanes - 1) / lanes);
}

// Gives each member of a team the fold of all members' values. The team is the work-group.
Val FoldTeam(Code& code, ir::Op combiner, const Val& value, int64_t team, const Expr& member);

// How the elements of a shape are spread over work-items.
struct Sweep {
  ir::Shape shape;
  Layout layout;         // Neighbours in this order share a work-item.
  int vector_axis = -1;  // Or none.
  int most_lanes = 1;
  Expr cost = 1;  // The elements that are read for each.
};

// Launches the kernel over the sweep, and visits each element. With a `team` above 1, all items of
// a work-group of that size visit it, and `member` is set to the number of each.
void ForEachElement(Emitter& emitter, const Sweep& sweep,
                    absl::FunctionRef<void(const Index& index)> body, int64_t team = 1,
                    Expr* member = nullptr);

}  // namespace weft::compiler
