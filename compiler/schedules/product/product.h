// What matrix products and convolutions have in common: result[row][column] is the sum over k of
// left[row][k] * right[k][column].
//
// A work-item computes a tile of the result, a few rows by a few vectors of columns, in registers.
// Each step of the sum loads the tile's vectors of the right operand once, and multiplies them by
// one scalar of the left operand for each row. The algorithms differ in how they give tiles to
// work-items. matmul.cc and conv.cc only say where the operands' elements are.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

// The rows that a work-item loads for its tile.
struct TileRows {
  // What may be done with branches around the sum.
  enum class Branches : uint8_t {
    kFree,     // A faster path for most tiles pays.
    kUniform,  // Items run in step, so only a branch that all take the same way is cheap.
    kBarred,   // The sum has barriers.
  };

  Index batch;
  std::vector<Index> rows;  // Those past the end repeat the last one.
  Branches branches = Branches::kFree;
};

// Reaches the operands from within one kernel.
class ProductOperands {
 public:
  // Either `k` or `column` may vary by lane. `row` is a position in TileRows::rows.
  using Left = absl::FunctionRef<Val(int row, const Expr& k)>;
  using Right = absl::FunctionRef<Val(const Expr& k, const Expr& column)>;
  // Adds the products over k in [0, depth), a graph expression, to the tile.
  using AddSteps = absl::FunctionRef<void(const Expr& depth, Left left, Right right)>;

  virtual ~ProductOperands() = default;

  // Writes the whole sum of a tile: any outer loops, with calls of `add` in them.
  virtual void Sum(const TileRows& tile, AddSteps add) = 0;
  // The anchor's index for an element of the result.
  virtual Index ResultIndex(const Index& batch, const Index& row, const Expr& column) const = 0;
};

struct PrivateSum;
class Tile;
struct Tiling;

// Sizes are graph expressions.
struct ProductProblem {
  // Constant weights, in a shape and an order that suit the sum. They are cut into panels of
  // columns.
  struct Weights {
    Dims dims;
    Dims order;
    int column_axis = 0;
  };

  Expr flops() const { return Product(batch) * Product(rows) * columns * depth * 2; }

  std::string name;
  ir::Shape batch;  // The right operand differs along these.
  ir::Shape rows;   // Tiles run across these as if they were one axis.
  Expr columns;
  Expr depth;         // All the steps of the sum.
  Expr inner_depth;   // Those of each call of AddSteps.
  Expr row_elements;  // How much of the left operand one more row brings into the cache.
  // Whether it is a plain matrix product, whose right operand is indexed [batch..., k, column].
  bool is_matmul = false;
  std::optional<Weights> weights;  // If the right operand is a constant.
  // `packed` has the weights, if they are in panels.
  std::function<std::unique_ptr<ProductOperands>(Emitter&, std::optional<Accessor> packed)>
      operands;
  // If it is set, it writes a work-item's sum, in place of the loops of private_sum.h.
  std::function<void(Emitter&, const Tiling&, const PrivateSum&, Tile&)> own_sum;
};

struct Tiling {
  int64_t columns() const { return int64_t{vectors} * lanes; }

  int lanes = 1;
  int rows = 1;
  int vectors = 1;
  bool local = false;       // The operands go through local memory.
  int slices = 1;           // The work-items that share a tile's sum.
  bool in_texture = false;  // The weights are.
  int64_t panel = 0;        // The columns that weights are packed by, or 0 if they are not.
  bool padded = false;      // The right operand can be read in whole vectors, from FirstColumn on.
  bool halves = false;      // A few products at a time are summed as halves.
};

// Chooses the tiles and the algorithm.
std::vector<Variant> ProductVariants(const Task& task, const ProductProblem& problem);

// The algorithms, each in the file of its name.
Launch RegisterTiles(const Task& task, const ProductProblem& problem, const Tiling& tiling);
Launch CacheBlocks(const Task& task, const ProductProblem& problem, const Tiling& tiling);
Launch LocalTiles(const Task& task, const ProductProblem& problem, const Tiling& tiling);

Launch SplitSum(const ProductProblem& problem, const Tiling& tiling, int group_size);

// The rest is for those.

// Down the rows, and across the columns.
ir::Shape TileCounts(const ProductProblem& problem, const Tiling& tiling);
// Of the right operand's vector with that number. In a texture, one past the end repeats the last.
Expr FirstColumn(const ProductProblem& problem, const Tiling& tiling, const Expr& vector);
// The weights, if they are in panels.
std::optional<Accessor> PackedWeights(Emitter& emitter, const Tiling& tiling);

}  // namespace weft::compiler
