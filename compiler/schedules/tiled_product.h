// The tiling that matrix products and convolutions share.
//
// A tile is a few rows by a few vectors of columns, in one work-item's registers. Each step of the
// sum loads the vectors of the right operand once, and multiplies them by one scalar of the left
// operand for each row. On a profile with local tiles, a work-group first brings a block of both
// operands into local memory, and its items take their steps from there.
#pragma once

#include <functional>
#include <optional>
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
    Expr depth;                // All the steps of the sum.
    Expr row_elements;         // How much of the left operand one more row brings into the cache.
    bool short_tiles = false;  // Whether the last tile may have code of its own.
  };
  // Either `k` or `column` may vary by lane.
  using Left = absl::FunctionRef<Val(int row, const Expr& k)>;
  using Right = absl::FunctionRef<Val(const Expr& k, const Expr& column)>;
  using Place = absl::FunctionRef<Index(const Index& row, const Expr& column)>;

  TiledProduct(Emitter& emitter, Problem problem);

  // If the anchor's right operand is a constant in a buffer, packs `value`, its elements in some
  // shape, in panels cut along `column_axis`. The sum must then read it from the result.
  std::optional<Accessor> PackRight(const HostTensor& value, Dims order, int column_axis);

  // Offers a way to read the right operand of a product that is one sum, for where each element
  // takes work. A work-item with many tiles then works out its panel once.
  void OfferStaging(std::function<Val(const Expr& k, const Expr& column)> right);
  // Writes the kernel. `sum` opens any outer loops and calls Sum within them; `place` gives the
  // anchor's index for a row and a column.
  void Emit(absl::FunctionRef<void()> sum, Place place);

  // These are for `sum` and `place`.
  const Index& batch() const { return batch_; }
  // The rows that this work-item loads. Those past the end repeat the last one.
  const std::vector<Index>& rows() const { return rows_; }
  // Adds the products over k in [0, depth), a graph expression. All items of a work-group call it
  // together.
  void Sum(const Expr& depth, Left left, Right right);

 private:
  int64_t width() const { return int64_t{tile_.vectors} * lanes_; }
  int64_t WeightBytes() const;
  int64_t TilesPerItem(bool all_panels) const;
  // A sum that may be long is made of partial sums of this many steps, which keeps its rounding
  // error small.
  static constexpr int64_t kStepsPerPartialSum = 1024;
  // Variables for the partial sums so far, or none if a sum of `depth` steps is short.
  std::vector<Val> StartPartialSums(const Expr& depth);
  // Adds each of `from` to its partner, and clears it.
  void MoveSums(const std::vector<Val>& from, const std::vector<Val>& to);
  void AddRow(const Expr& row);
  void StartTotals();
  void Store(const Expr& first_row, const Expr& panel, Place place);

  // In tiled_product.cc.
  void EmitPrivate(absl::FunctionRef<void()> sum, Place place);
  // Fetches the next work-item's weights, evenly over the steps of this one's `tiles`.
  void StartPrefetch(const Expr& batch, const Expr& next_panel, const Expr& tiles);
  void Stage();
  void SumTile(const Expr& rows_left, absl::FunctionRef<void()> sum);
  void Step(const Expr& k, Left left, Right right);
  // In shared_product.cc.
  void EmitShared(absl::FunctionRef<void()> sum, Place place);
  void SumShared(const Expr& depth, Left left, Right right);

  Emitter& emitter_;
  Code& code_;
  Problem problem_;
  int lanes_;
  Profile::Tile tile_;
  int64_t panel_;  // The columns that weights are packed by.
  bool shared_ = false;
  bool whole_panels_ = false;  // The right operand can be read past its last column.
  bool half_products_ = false;

  std::optional<Accessor> packed_;
  std::function<Val(const Expr&, const Expr&)> to_stage_;
  std::optional<Scratch> staged_;
  std::string prefetch_;  // A line for each step.
  int summed_rows_ = 0;   // Of the tile, in the code that is being written.
  Index batch_;
  std::vector<Index> rows_;
  Expr first_column_;  // Of the tile or, if shared, of the work-group's block.
  Expr member_;        // The work-item's number in its group.
  bool clamp_columns_ = false;
  std::vector<Val> totals_;  // Row by row.
};

}  // namespace weft::compiler
