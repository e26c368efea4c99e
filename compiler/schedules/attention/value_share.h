// How the items of a work-group share out the result of attention on a GPU. They stand in rows.
// Along a row they take the vectors of a value in turns, so that neighbours read neighbours.
#pragma once

#include <cstdint>

#include "weft/compiler/schedules/attention/head.h"

namespace weft::compiler {

struct ValueShare {
  // For a group of at most `group_size` items, each of which holds at most `most_vectors`.
  ValueShare(const AttentionProblem& problem, int group_size, int most_vectors);

  int items() const { return across * down; }
  // The first vector of the item in that `column`, in that slice of the value.
  Expr First(const Expr& slice, const Expr& column) const {
    return slice * across * vectors + column;
  }
  // Vector code for the item's vector number `i`. Past the value's end, the last is repeated.
  void InVector(Code& code, const Expr& first, int i, Code::BlockOf<Expr> body) const;
  // Whether that vector is within the value.
  Predicate Has(Code& code, const Expr& first, int i) const;

  int64_t size;  // Of a value, in elements.
  int lanes;
  int across;
  int down;
  int vectors;     // Of one item.
  int64_t slices;  // The work-groups that a wide value takes. Each works out the scores again.
};

}  // namespace weft::compiler
