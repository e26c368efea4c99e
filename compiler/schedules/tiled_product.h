// The register tiling that matrix products and convolutions share.
//
// A tile is a few rows by a few vectors of columns. Each step of the sum loads the vectors of the
// right operand once, and multiplies them by one scalar of the left operand for each row.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

class TiledProduct {
 public:
  // In graph expressions.
  struct Problem {
    ir::Shape batch;  // The right operand differs along these.
    ir::Shape rows;   // Tiles run across these as if they were one axis.
    Expr columns;
    Expr row_elements;  // How much of the left operand one more row brings into the cache.
  };

  TiledProduct(Emitter& emitter, Problem problem);

  // Packs a constant right operand in panels as wide as a tile, cut along `column_axis`. The sum
  // must then read it from the result, which has whole panels and needs no check on the columns.
  Accessor PackRight(ir::NodeId id, const HostTensor& value, Dims order, int column_axis);

  // Writes the kernel. `sum` opens the loops over the inner dims and calls Step within them;
  // `place` gives the anchor's index for a row and a column.
  void Emit(absl::FunctionRef<void()> sum,
            absl::FunctionRef<Index(const Index& row, const Expr& column)> place);

  // These are for `sum` and `place`. Rows and columns past the end repeat the last one.
  const Index& batch() const { return batch_; }
  const std::vector<Index>& rows() const { return rows_; }
  void Step(absl::FunctionRef<Val(int row)> left, absl::FunctionRef<Val(const Expr& column)> right);

 private:
  int64_t width() const { return int64_t{tile_.vectors} * lanes_; }
  int64_t TilesPerItem() const;

  Emitter& emitter_;
  Code& code_;
  Problem problem_;
  int lanes_;
  Profile::Tile tile_;
  bool whole_panels_ = false;

  Index batch_;
  std::vector<Index> rows_;
  Expr first_column_;
  bool clamp_columns_ = false;
  std::vector<Val> totals_;  // Row by row.
};

}  // namespace weft::compiler
