#include "weft/compiler/schedules/tiled_product.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/schedules/loops.h"
#include "weft/ir/rounding.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {

namespace {

constexpr int64_t kMostStagedElements = 1 << 16;

// OpenCL's own prefetch does nothing on PoCL.
constexpr const char* kPrefetch =
    R"(#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch((const void*)(address), 0, 2)
#else
#define PREFETCH(address)
#endif
)";

}  // namespace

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
  panel_ = width() * (shared_ ? profile.shared_rows : 1);
  // It reads the weights of the other variant.
  if (emitter.group().few_rows) {
    shared_ = false;
    tile_ = {1, 1};
  }

  const std::vector<ir::NodeId>& operands = emitter.anchor().operands;
  const bool has_weights = emitter.graph()[operands[1]].op == ir::Op::kConst;
  whole_panels_ = has_weights && emitter.IsTexture(operands[1]);
  half_products_ = profile.half_products && has_weights && RoundingOf(emitter.anchor()).half &&
                   emitter.IsHalf(operands[0]) && emitter.IsHalf(operands[1]);
}

std::optional<Accessor> TiledProduct::PackRight(const HostTensor& value, Dims order,
                                                int column_axis) {
  const ir::NodeId id = emitter_.anchor().operands[1];
  if (emitter_.IsTexture(id)) return std::nullopt;
  whole_panels_ = true;
  packed_ = emitter_.Constant(id, value, {std::move(order), column_axis, panel_});
  return packed_;
}

void TiledProduct::OfferStaging(std::function<Val(const Expr&, const Expr&)> right) {
  const int64_t elements = (problem_.depth * width()).AsConstant().value_or(0);
  if (emitter_.profile().block_bytes > 0 && !shared_ && elements > 0 &&
      elements <= kMostStagedElements)
    to_stage_ = std::move(right);
}

void TiledProduct::Stage() {
  staged_.emplace(code_, emitter_.anchor().type.dtype, lanes_,
                  static_cast<int>(problem_.depth.constant() * tile_.vectors));
  const Expr columns = code_.Size(problem_.columns);
  const auto fill = [&](bool clamp, int64_t unrolled) {
    const Expr first = code_.For("k", FloorDiv(problem_.depth, unrolled)) * unrolled;
    const Expr lane = code_.OpenLanes(lanes_);
    for (int64_t i = 0; i < unrolled * tile_.vectors; ++i) {
      const Expr column = first_column_ + i % tile_.vectors * lanes_ + lane;
      const Val value =
          to_stage_(first + i / tile_.vectors, clamp ? Min(column, columns - 1) : column);
      staged_->Write(code_.Int(first * tile_.vectors + i),
                     {Spread(value, lanes_), value.dtype, lanes_});
    }
    code_.Close();
    code_.Close();
  };
  const std::string whole = code_.AtMost(first_column_ + width(), columns);
  code_.If(whole);
  // Two steps at a time, so that the halves of a byte are known by name.
  fill(false, Mod(problem_.depth, 2) == 0 ? 2 : 1);
  if (!whole.empty()) {
    code_.Else();
    fill(true, 1);
  }
  code_.Close();
  whole_panels_ = true;
}

// Of one batch.
int64_t TiledProduct::WeightBytes() const {
  return packed_ ? (problem_.depth * problem_.columns).constant() * packed_->element_bytes()
                 : kInt64Max;
}

int64_t TiledProduct::TilesPerItem(bool all_panels) const {
  if (emitter_.profile().block_bytes == 0) return 1;
  if (all_panels)
    return std::clamp<int64_t>(
        emitter_.profile().cached_weight_bytes * 2 / std::max<int64_t>(WeightBytes(), 1), 4, 32);
  if (to_stage_) return 32;
  const int64_t row_bytes =
      std::clamp<int64_t>(problem_.row_elements.AsConstant().value_or(256), 1, 1 << 20) * 4;
  return std::clamp<int64_t>(emitter_.profile().block_bytes / (row_bytes * tile_.rows), 4, 32);
}

void TiledProduct::StartPrefetch(const Expr& batch, const Expr& next_panel, const Expr& tiles) {
  code_.Define("PREFETCH", kPrefetch);
  const Expr panels = CeilDiv(problem_.columns, width());
  code_.Line("size_t ahead = ",
             packed_->IntegerAddress((batch * panels + next_panel) * problem_.depth * width()),
             ";");
  code_.Line("const size_t pace = ",
             code_.Int(CeilDiv(width() * packed_->element_bytes(), Max(tiles, 1))), ";");
  prefetch_ = "PREFETCH(ahead += pace);";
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
          staged_
              ? staged_->Read(code_.Int(at * tile_.vectors + v), lanes_)
              : right(at, clamp_columns_ ? Min(column, code_.Size(problem_.columns) - 1) : column));
    }
    code_.Close();
  }
  if (!prefetch_.empty()) code_.Line(prefetch_);
  for (int r = 0; r < summed_rows_; ++r) {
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
  const std::vector<Val> earlier = StartPartialSums(depth);
  Chunk chunk;
  if (!earlier.empty()) {
    chunk = {code_.For("part", code_.Size(CeilDiv(depth - rest, kStepsPerPartialSum))),
             kStepsPerPartialSum / lanes};
  }
  ForEachVector(code_, extent - rest, lanes, chunk, [&](const Expr& k) { Step(k, left, right); });
  if (!earlier.empty()) {
    MoveSums(totals_, earlier);
    code_.Close();
    MoveSums(earlier, totals_);
  }
  for (int64_t k = rest; k > 0; --k) Step(extent - k, left, right);
}

std::vector<Val> TiledProduct::StartPartialSums(const Expr& depth) {
  const DType dtype = totals_[0].dtype;
  if (!IsFloat(dtype) || emitter_.graph().facts().Bounds(depth).max <= 16 * kStepsPerPartialSum)
    return {};
  std::vector<Val> earlier(totals_.size());
  for (Val& sum : earlier) sum = Variable(code_, Literal(dtype, 0), lanes_);
  return earlier;
}

void TiledProduct::MoveSums(const std::vector<Val>& from, const std::vector<Val>& to) {
  for (size_t i = 0; i < from.size(); ++i) {
    code_.Line(to[i].text, " += ", from[i].text, ";");
    Assign(code_, from[i], Literal(from[i].dtype, 0));
  }
}

void TiledProduct::AddRow(const Expr& row) {
  const Expr count = code_.Size(Product(problem_.rows));
  rows_.push_back(code_.Unflatten(code_.NameIndex("row", code_.Int(Min(row, count - 1)), count),
                                  code_.Sizes(problem_.rows)));
  if (!problem_.short_tiles) code_.Hoist(rows_.back());
}

void TiledProduct::StartTotals() {
  totals_.resize(static_cast<size_t>(tile_.rows) * tile_.vectors);
  for (Val& total : totals_)
    total = Variable(code_, Literal(emitter_.anchor().type.dtype, 0), lanes_);
}

void TiledProduct::Store(const Expr& first_row, const Expr& panel, Place place) {
  // Through an array, the consumers' code is written once and not for each register.
  // Two at once give long chains, such as an exponential's, something to overlap with.
  const bool paired = emitter_.profile().wide_lanes >= 2 * lanes_ && tile_.vectors % 2 == 0 &&
                      !emitter_.writes_texels() && Mod(problem_.columns, int64_t{2} * lanes_) == 0;
  const int lanes = paired ? 2 * lanes_ : lanes_;
  const auto vectors = static_cast<int>(width() / lanes);
  const DType dtype = totals_[0].dtype;
  Scratch results(code_, dtype, lanes, tile_.rows * vectors);
  for (size_t i = 0; i < totals_.size(); i += paired ? 2 : 1) {
    const std::string text = paired ? absl::StrCat("(", RegisterType(dtype, lanes), ")(",
                                                   totals_[i].text, ", ", totals_[i + 1].text, ")")
                                    : totals_[i].text;
    results.Write(absl::StrCat(paired ? i / 2 : i), {text, dtype, lanes});
  }
  const Expr count = code_.Size(Product(problem_.rows));
  const Expr row = code_.For("row", first_row, Min(first_row + tile_.rows, count), count);
  const Index row_index = code_.Unflatten(row, code_.Sizes(problem_.rows));
  const Chunk chunk = {.index = panel, .vectors = vectors, .whole_tail = emitter_.writes_texels()};
  ForEachVector(code_, code_.Size(problem_.columns), lanes, chunk, [&](const Expr& column) {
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

void TiledProduct::SumTile(const Expr& rows_left, absl::FunctionRef<void()> sum) {
  std::vector<int> heights = {tile_.rows};
  if (problem_.short_tiles && whole_panels_) {
    const int64_t last = Mod(Product(problem_.rows), tile_.rows).AsConstant().value_or(-1);
    for (const int height :
         last < 0 ? emitter_.profile().short_rows : std::vector{static_cast<int>(last)}) {
      if (height > 0 && height < heights.back()) heights.push_back(height);
    }
  }
  for (size_t i = 0; i < heights.size(); ++i) {
    code_.If(i + 1 < heights.size() ? absl::StrCat(code_.Int(rows_left), " > ", heights[i + 1])
                                    : "");
    summed_rows_ = heights[i];
    sum();
    if (i + 1 < heights.size()) code_.Else();
  }
  for (size_t i = 0; i < heights.size(); ++i) code_.Close();
}

void TiledProduct::EmitPrivate(absl::FunctionRef<void()> sum, Place place) {
  const int64_t cached = emitter_.profile().cached_weight_bytes;
  const bool all_panels = cached > 0 && WeightBytes() <= cached;
  const int64_t most_tiles = TilesPerItem(all_panels);
  const Expr tiles = CeilDiv(Product(problem_.rows), tile_.rows);
  const Expr blocks = CeilDiv(tiles, most_tiles);
  const Expr panels = CeilDiv(problem_.columns, width());
  // Panels vary fastest, so that a block of rows stays in the cache while they pass.
  const Index item = code_.WorkItem({Product(problem_.batch), blocks, all_panels ? 1 : panels});
  batch_ = code_.Unflatten(item[0], code_.Sizes(problem_.batch));
  // Blocks differ by at most one tile, since a driver may hand each core a fixed share of them.
  const Expr share = most_tiles == 1 ? 1 : code_.Size(FloorDiv(tiles, Max(blocks, 1)));
  const Expr spare = most_tiles == 1 ? 0 : code_.Size(Mod(tiles, Max(blocks, 1)));
  const Expr begin = code_.Simplify(item[1] * share + Min(item[1], spare));
  const Expr end = code_.Simplify((item[1] + 1) * share + Min(item[1] + 1, spare));
  if (cached > 0 && packed_ && (!all_panels || Product(problem_.batch) != 1))
    StartPrefetch(item[0], all_panels ? panels : item[2] + 1,
                  all_panels ? code_.Size(tiles) : end - begin);
  if (!prefetch_.empty() && all_panels)
    code_.Line("ahead += pace * ", code_.Int(begin * panels * problem_.depth), ";");

  first_column_ = item[2] * width();
  if (to_stage_) Stage();

  const Expr first_row = code_.For("tile", begin, end, code_.Size(tiles)) * tile_.rows;
  for (int r = 0; r < tile_.rows; ++r) AddRow(first_row + r);
  const Expr panel = item[2] + code_.For("panel", all_panels ? panels : 1);
  first_column_ = panel * width();
  StartTotals();
  const Expr rows_left = code_.Size(Product(problem_.rows)) - first_row;
  const std::string whole =
      whole_panels_ ? "" : code_.AtMost(first_column_ + width(), code_.Size(problem_.columns));
  code_.If(whole);
  SumTile(rows_left, sum);
  if (!whole.empty()) {
    code_.Else();
    clamp_columns_ = true;
    SumTile(rows_left, sum);
  }
  code_.Close();
  Store(first_row, panel, place);
  code_.Close();
  code_.Close();
}

}  // namespace weft::compiler
