// A work-item's queries, held transposed so that lanes lie along them. The softmax then needs no
// work across lanes, and both products multiply vectors by scalars of a block of keys or values:
//
//     for (each 6 keys j of the block)
//       for (int d = 0; d < key_size; ++d) s[j..j + 5] += keys[j..j + 5][d] * q[d];
//     ...turn s into weights, raise max, and rescale sum...
//     for (each few elements d of a value)
//       for (each key j) acc[d..] += values[j][d..] * s[j];
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/head.h"

namespace weft::compiler {

struct QueryTiling {
  static constexpr int64_t kKeysPerStep = 6;

  // The queries of one tile.
  int64_t width() const { return int64_t{lanes} * vectors; }

  int lanes = 1;
  int vectors = 1;
  int64_t tiles = 1;             // For each work-item.
  int64_t block = kKeysPerStep;  // The keys that are loaded at a time; a multiple of a step.
};

// Keys or values, one after the other, each padded to whole vectors.
struct KeyBlock {
  KeyBlock(Code& code, int64_t keys, int64_t size, int lanes);

  int64_t size;
  int lanes;
  int64_t stride;
  Scratch elements;
};

class QueryTiles {
 public:
  // Declares the private arrays.
  QueryTiles(Code& code, const AttentionProblem& problem, const QueryTiling& tiling);

  // Loads `tiles` tiles of queries from `first` on. Those past the end repeat the last.
  void Start(Head& head, const Expr& first, const Expr& tiles);
  // Takes `count` keys, from `start` on, into one tile. The blocks hold whole steps of them.
  void Attend(Head& head, const Expr& tile, const Expr& start, const Expr& count, KeyBlock& keys,
              KeyBlock& values);
  // The result of the work-item's query number `i`.
  void Store(Head& head, const Expr& i);

 private:
  Scratch Rows(int64_t count) const;
  // Where element `d` of query `i` is, in an array with `rows` for each tile.
  Expr Transposed(const Expr& i, const Expr& d, int64_t rows) const;
  std::string Slot(const Expr& row, const Expr& vector) const;
  // Adds row `k` of `right`, times `left(r)`, to row r of `totals`.
  void AddOuterProduct(const std::vector<Val>& totals, absl::FunctionRef<Val(int64_t r)> left,
                       Scratch& right, const Expr& k);
  void Score(Head& head, const Expr& tile, const Expr& count, KeyBlock& keys);
  void Softmax(Head& head, const Expr& tile, const Expr& v, const Expr& query, const Expr& start,
               const Expr& count);
  void Accumulate(Head& head, const Expr& tile, const Expr& count, KeyBlock& values);

  Code& code_;
  const AttentionProblem& problem_;
  const QueryTiling& tiling_;
  Expr first_;
  // A row of these is a tile's vectors. Each tile has a row for each element of a head,
  Scratch queries_;
  Scratch accumulators_;
  // or one row.
  Scratch max_;
  Scratch sum_;
  // These are for the tile at hand: one row, and a row for each key of the block.
  Scratch rescale_;
  Scratch weights_;
};

}  // namespace weft::compiler
