// Loops over vectors, and folds across a work-group.
#pragma once

#include <cstdint>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

// The widest vector, up to `most` lanes, that suits a loop over `extent`.
int LanesFor(const Expr& extent, int most);

inline int VectorsFor(int64_t elements, int lanes) {
  return static_cast<int>((elements + lanes - 1) / lanes);
}

// The work-items that share a piece of work: a whole work-group, or one item alone.
struct Cooperation {
  int64_t size = 1;
  Expr local_id = 0;  // Of this item among them.
};

// The part of a loop that some work-items are to do.
struct Chunk {
  // The loop is cut into runs of `vectors` vectors, and this is run number `index`. With no
  // vectors, it is the whole loop.
  Expr index = 0;
  int64_t vectors = 0;
  // Elements after the last whole vector make one more, whose last lanes repeat the last element.
  // Otherwise they are visited one by one.
  bool whole_tail = false;
  Cooperation items;  // They take the vectors in turns.
};

// Visits a chunk of [0, extent), a kernel expression. `body` is called for the code of whole
// vectors, and again for that of what is left over.
void ForEachVector(Code& code, const Expr& extent, int lanes, const Chunk& chunk,
                   Code::BlockOf<Expr> body);

// Gives each of `items` the fold of all their values. It has barriers, so all must reach it.
Val FoldAcross(Code& code, const Cooperation& items, ir::Op combiner, const Val& value);

}  // namespace weft::compiler
