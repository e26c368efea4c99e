#include "weft/compiler/schedules/tiled_product.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

TiledProduct::TiledProduct(Emitter& emitter, Problem problem)
    : emitter_(emitter),
      code_(emitter.code()),
      problem_(std::move(problem)),
      lanes_(emitter.profile().lanes),
      tile_(emitter.profile().tiles.front()) {
  if (const std::optional<int64_t> columns = problem_.columns.AsConstant()) {
    while (lanes_ / 2 >= std::max<int64_t>(*columns, 1)) lanes_ /= 2;
    // A narrow tile loads more for each product, so it has to save a good share of the columns.
    tile_ = std::ranges::min(emitter.profile().tiles, {}, [&](const Profile::Tile& tile) {
      return RoundUp(*columns, int64_t{tile.vectors} * lanes_) * (tile.vectors == 1 ? 5 : 4);
    });
  }
  tile_.rows = static_cast<int>(
      std::clamp<int64_t>(Product(problem_.rows).AsConstant().value_or(kInt64Max), 1, tile_.rows));
}

Accessor TiledProduct::PackRight(ir::NodeId id, const HostTensor& value, Dims order,
                                 int column_axis) {
  whole_panels_ = true;
  return emitter_.Constant(id, value, {std::move(order), column_axis, width()});
}

int64_t TiledProduct::TilesPerItem() const {
  if (emitter_.profile().block_bytes == 0) return 1;
  const int64_t row_bytes =
      std::clamp<int64_t>(problem_.row_elements.AsConstant().value_or(256), 1, 1 << 20) * 4;
  return std::clamp<int64_t>(emitter_.profile().block_bytes / (row_bytes * tile_.rows), 4, 32);
}

void TiledProduct::Step(absl::FunctionRef<Val(int)> left,
                        absl::FunctionRef<Val(const Expr&)> right) {
  const Expr lane = code_.OpenLanes(lanes_);
  std::vector<Val> vectors;
  for (int v = 0; v < tile_.vectors; ++v) {
    const Expr column = first_column_ + int64_t{v} * lanes_ + lane;
    vectors.push_back(
        right(clamp_columns_ ? Min(column, code_.Size(problem_.columns) - 1) : column));
  }
  code_.Close();
  for (int r = 0; r < tile_.rows; ++r) {
    const Val scalar = left(r);
    for (int v = 0; v < tile_.vectors; ++v)
      MultiplyAdd(code_, totals_[r * tile_.vectors + v], scalar, vectors[v]);
  }
}

void TiledProduct::Emit(absl::FunctionRef<void()> sum,
                        absl::FunctionRef<Index(const Index&, const Expr&)> place) {
  const DType dtype = emitter_.anchor().type.dtype;
  const Expr tiles = CeilDiv(Product(problem_.rows), tile_.rows);
  const Expr blocks = CeilDiv(tiles, TilesPerItem());
  // Panels vary fastest, so that a block of rows stays in the cache while they pass.
  const Index item =
      code_.WorkItem({Product(problem_.batch), blocks, CeilDiv(problem_.columns, width())});
  batch_ = code_.Unflatten(item[0], code_.Sizes(problem_.batch));
  first_column_ = item[2] * width();
  const Index row_dims = code_.Sizes(problem_.rows);
  const Expr row_count = code_.Size(Product(problem_.rows));
  const Expr columns = code_.Size(problem_.columns);

  // Blocks differ by at most one tile, since a driver may hand each core a fixed share of them.
  const Expr share = TilesPerItem() == 1 ? 1 : code_.Size(FloorDiv(tiles, Max(blocks, 1)));
  const Expr spare = TilesPerItem() == 1 ? 0 : code_.Size(Mod(tiles, Max(blocks, 1)));
  const auto first_tile = [&](const Expr& block) { return block * share + Min(block, spare); };
  const Expr first_row =
      code_.For("tile", first_tile(item[1]), first_tile(item[1] + 1), code_.Size(tiles)) *
      tile_.rows;
  for (int r = 0; r < tile_.rows; ++r) {
    rows_.push_back(code_.Unflatten(
        code_.NameIndex("row", code_.Int(Min(first_row + r, row_count - 1)), row_count), row_dims));
  }
  totals_.resize(static_cast<size_t>(tile_.rows) * tile_.vectors);
  for (Val& total : totals_) total = Variable(code_, Literal(dtype, 0), lanes_);

  const std::string whole = whole_panels_ ? "" : code_.AtMost(first_column_ + width(), columns);
  code_.If(whole);
  sum();
  if (!whole.empty()) {
    code_.Else();
    clamp_columns_ = true;
    sum();
  }
  code_.Close();

  // Through an array, the consumers' code is written once and not for each register.
  Scratch results(code_, dtype, lanes_, tile_.rows * tile_.vectors);
  for (size_t i = 0; i < totals_.size(); ++i) results.Write(absl::StrCat(i), totals_[i]);
  const Expr row = code_.For("row", first_row, Min(first_row + tile_.rows, row_count), row_count);
  const Index row_index = code_.Unflatten(row, row_dims);
  ForEachVector(code_, columns, lanes_, {item[2], tile_.vectors}, [&](const Expr& column) {
    const Expr within = (row - first_row) * width() + column - first_column_;
    const Val value = results.Read(code_.Int(FloorDiv(within, code_.lanes())), code_.lanes());
    emitter_.Finish(place(row_index, column), value);
  });
  code_.Close();
  code_.Close();
}

}  // namespace weft::compiler
