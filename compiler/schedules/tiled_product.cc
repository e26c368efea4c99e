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
  const Profile& profile = emitter.profile();
  const int64_t rows = Product(problem_.rows).AsConstant().value_or(kInt64Max);
  const int64_t columns = std::max<int64_t>(problem_.columns.AsConstant().value_or(INT32_MAX), 1);
  while (lanes_ / 2 >= columns) lanes_ /= 2;
  if (emitter.writes_texels()) lanes_ = texture::kTexelLanes;
  // A narrow tile loads more for each product, so it has to save a good share of the columns.
  tile_ = std::ranges::min(profile.tiles, {}, [&](const Profile::Tile& tile) {
    return problem_.columns.is_constant()
               ? RoundUp(columns, int64_t{tile.vectors} * lanes_) * (tile.vectors == 1 ? 5 : 4)
               : 0;
  });
  tile_.rows = static_cast<int>(std::clamp<int64_t>(rows, 1, tile_.rows));
  // Most of a work-group would idle on a thin product.
  shared_ = profile.shared_depth > 0 && rows >= 16 && columns >= 16;
  if (shared_) tile_ = {profile.shared_rows, 1};

  const std::vector<ir::NodeId>& operands = emitter.anchor().operands;
  const bool has_weights = emitter.graph()[operands[1]].op == ir::Op::kConst;
  whole_panels_ = has_weights && emitter.IsTexture(operands[1]);
  half_products_ = profile.half_products && has_weights && emitter.IsHalf(operands[0]) &&
                   emitter.IsHalf(operands[1]);
}

std::optional<Accessor> TiledProduct::PackRight(const HostTensor& value, Dims order,
                                                int column_axis) {
  const ir::NodeId id = emitter_.anchor().operands[1];
  if (emitter_.IsTexture(id)) return std::nullopt;
  whole_panels_ = true;
  const int64_t panel = width() * (shared_ ? emitter_.profile().shared_rows : 1);
  return emitter_.Constant(id, value, {std::move(order), column_axis, panel});
}

int64_t TiledProduct::TilesPerItem() const {
  if (emitter_.profile().block_bytes == 0) return 1;
  const int64_t row_bytes =
      std::clamp<int64_t>(problem_.row_elements.AsConstant().value_or(256), 1, 1 << 20) * 4;
  return std::clamp<int64_t>(emitter_.profile().block_bytes / (row_bytes * tile_.rows), 4, 32);
}

void TiledProduct::Step(const Expr& k, Left left, Right right) {
  const int steps = code_.LanesAt({k});
  std::vector<std::vector<Val>> vectors(tile_.vectors);
  for (int step = 0; step < steps; ++step) {
    const Expr at = steps > 1 ? code_.AtLane(k, step) : k;
    const Expr lane = code_.OpenLanes(lanes_);
    for (int v = 0; v < tile_.vectors; ++v) {
      const Expr column = first_column_ + int64_t{v} * lanes_ + lane;
      vectors[v].push_back(
          right(at, clamp_columns_ ? Min(column, code_.Size(problem_.columns) - 1) : column));
    }
    code_.Close();
  }
  for (int r = 0; r < tile_.rows; ++r) {
    const Val scalars = left(r, k);
    for (int v = 0; v < tile_.vectors; ++v)
      AddProducts(code_, totals_[r * tile_.vectors + v], scalars, vectors[v], half_products_);
  }
}

void TiledProduct::Sum(const Expr& depth, Left left, Right right) {
  if (shared_) {
    SumShared(depth, left, right);
    return;
  }
  const Expr extent = code_.Size(depth);
  const int lanes = emitter_.profile().depth_lanes;
  // A constant remainder is unrolled, so that each channel of a texel is known by name.
  const int64_t rest = extent.AsConstant().value_or(0) % lanes;
  ForEachVector(code_, extent - rest, lanes, {}, [&](const Expr& k) { Step(k, left, right); });
  for (int64_t k = rest; k > 0; --k) Step(extent - k, left, right);
}

void TiledProduct::AddRow(const Expr& row) {
  const Expr count = code_.Size(Product(problem_.rows));
  rows_.push_back(code_.Unflatten(code_.NameIndex("row", code_.Int(Min(row, count - 1)), count),
                                  code_.Sizes(problem_.rows)));
}

void TiledProduct::StartTotals() {
  totals_.resize(static_cast<size_t>(tile_.rows) * tile_.vectors);
  for (Val& total : totals_)
    total = Variable(code_, Literal(emitter_.anchor().type.dtype, 0), lanes_);
}

void TiledProduct::Store(const Expr& first_row, const Expr& panel, Place place) {
  // Through an array, the consumers' code is written once and not for each register.
  Scratch results(code_, totals_[0].dtype, lanes_, tile_.rows * tile_.vectors);
  for (size_t i = 0; i < totals_.size(); ++i) results.Write(absl::StrCat(i), totals_[i]);
  const Expr count = code_.Size(Product(problem_.rows));
  const Expr row = code_.For("row", first_row, Min(first_row + tile_.rows, count), count);
  const Index row_index = code_.Unflatten(row, code_.Sizes(problem_.rows));
  const Chunk chunk = {
      .index = panel, .vectors = tile_.vectors, .whole_tail = emitter_.writes_texels()};
  ForEachVector(code_, code_.Size(problem_.columns), lanes_, chunk, [&](const Expr& column) {
    const Expr within = (row - first_row - panel) * width() +
                        (code_.Varies(column) ? code_.AtLane(column, 0) : column);
    emitter_.Finish(place(row_index, column),
                    results.Read(code_.Int(FloorDiv(within, code_.lanes())), code_.lanes()));
  });
  code_.Close();
}

void TiledProduct::Emit(absl::FunctionRef<void()> sum, Place place) {
  shared_ ? EmitShared(sum, place) : EmitPrivate(sum, place);
}

void TiledProduct::EmitPrivate(absl::FunctionRef<void()> sum, Place place) {
  const Expr tiles = CeilDiv(Product(problem_.rows), tile_.rows);
  const Expr blocks = CeilDiv(tiles, TilesPerItem());
  // Panels vary fastest, so that a block of rows stays in the cache while they pass.
  const Index item =
      code_.WorkItem({Product(problem_.batch), blocks, CeilDiv(problem_.columns, width())});
  batch_ = code_.Unflatten(item[0], code_.Sizes(problem_.batch));
  first_column_ = item[2] * width();

  // Blocks differ by at most one tile, since a driver may hand each core a fixed share of them.
  const Expr share = TilesPerItem() == 1 ? 1 : code_.Size(FloorDiv(tiles, Max(blocks, 1)));
  const Expr spare = TilesPerItem() == 1 ? 0 : code_.Size(Mod(tiles, Max(blocks, 1)));
  const auto first_tile = [&](const Expr& block) {
    return code_.Simplify(block * share + Min(block, spare));
  };
  const Expr first_row =
      code_.For("tile", first_tile(item[1]), first_tile(item[1] + 1), code_.Size(tiles)) *
      tile_.rows;
  for (int r = 0; r < tile_.rows; ++r) AddRow(first_row + r);
  StartTotals();

  const std::string whole =
      whole_panels_ ? "" : code_.AtMost(first_column_ + width(), code_.Size(problem_.columns));
  code_.If(whole);
  sum();
  if (!whole.empty()) {
    code_.Else();
    clamp_columns_ = true;
    sum();
  }
  code_.Close();
  Store(first_row, item[2], place);
  code_.Close();
}

}  // namespace weft::compiler
