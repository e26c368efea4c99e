#include "weft/texture/scope.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/tensor/strided.h"

namespace weft::texture {
namespace {

// How many of the grid's axes make the height.
int HeightAxes(Scope scope, int rank) {
  if (scope == Scope::kTextureWeight) return std::min(1, rank - 1);
  return std::max(0, rank - (scope == Scope::kTexture ? 1 : 2));
}

bool HasAxis(size_t rank, int axis) { return axis >= 0 && static_cast<size_t>(axis) < rank; }

ir::Shape Grid(ir::Shape shape, int axis) {
  shape[axis] = CeilDiv(shape[axis], kTexelLanes);
  return shape;
}

// A folded grid. Its rows are taken four at a time, which keeps neighbours close in a GPU's cache.
// Those strips lie end to end, and wrap at the image's edge.
class Fold {
 public:
  Fold(ir::Shape shape, Packing packing)
      : columns_(CeilDiv(std::exchange(shape[packing.axis], 1), kTexelLanes)),
        rows_(Product(shape)),
        width_(packing.fold) {
    const int64_t columns = columns_.AsConstant().value_or(0);
    if (columns < 1 || columns > width_) return;
    // No strip is cut, so a kernel can walk along a row, and none has to divide.
    whole_strips_ = static_cast<int64_t>(std::bit_floor<uint64_t>(width_ / columns));
    width_ = whole_strips_ * columns;
  }

  Extent extent() const {
    const Expr strips = CeilDiv(rows_, kStrip);
    const Expr lines =
        whole_strips_ > 0 ? CeilDiv(strips, whole_strips_) : CeilDiv(strips * columns_, width_);
    return {lines * Min(rows_, kStrip), Min(strips * columns_, width_)};
  }

  Extent Texel(const Expr& row, const Expr& column) const {
    const Expr strip = FloorDiv(row, kStrip);
    const Expr along = strip * columns_ + column;
    if (whole_strips_ == 0)
      return {FloorDiv(along, width_) * Min(rows_, kStrip) + Mod(row, kStrip), Mod(along, width_)};
    // A second line has only full strips before it.
    return {FloorDiv(strip, whole_strips_) * kStrip + Mod(row, kStrip),
            Mod(strip, whole_strips_) * columns_ + column};
  }

  // The same in plain numbers, for a static shape: the texel's position in the image.
  int64_t Position(int64_t row, int64_t column, int64_t image_width) const {
    const int64_t along = row / kStrip * columns_.constant() + column;
    const int64_t y = along / width_ * std::min(rows_.constant(), kStrip) + row % kStrip;
    return y * image_width + along % width_;
  }

 private:
  static constexpr int64_t kStrip = 4;

  Expr columns_;
  Expr rows_;
  int64_t width_;
  int64_t whole_strips_ = 0;  // In a line, unless strips are cut.
};

Extent FoldedTexel(const ir::Shape& shape, Packing packing, const std::vector<Expr>& index) {
  Expr row;
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (i != packing.axis) row = row * shape[i] + index[i];
  }
  return Fold(shape, packing).Texel(row, FloorDiv(index[packing.axis], kTexelLanes));
}

}  // namespace

Extent ExtentOf(const ir::Shape& shape, Packing packing) {
  if (!HasAxis(shape.size(), packing.axis)) return {Expr::Invalid(), Expr::Invalid()};
  if (packing.scope == Scope::kTextureFolded) return Fold(shape, packing).extent();
  const ir::Shape grid = Grid(shape, packing.axis);
  const int split = HeightAxes(packing.scope, static_cast<int>(grid.size()));
  return {Product(absl::MakeSpan(grid).first(split)), Product(absl::MakeSpan(grid).subspan(split))};
}

Extent TexelOf(const ir::Shape& shape, Packing packing, const std::vector<Expr>& index) {
  if (!HasAxis(shape.size(), packing.axis) || index.size() != shape.size())
    return {Expr::Invalid(), Expr::Invalid()};
  if (packing.scope == Scope::kTextureFolded) return FoldedTexel(shape, packing, index);
  const ir::Shape grid = Grid(shape, packing.axis);
  const auto rank = static_cast<int>(grid.size());
  Extent texel;
  for (int i = 0; i < rank; ++i) {
    Expr& side = i < HeightAxes(packing.scope, rank) ? texel.height : texel.width;
    side = side * grid[i] + (i == packing.axis ? FloorDiv(index[i], kTexelLanes) : index[i]);
  }
  return texel;
}

std::optional<Packing> ChoosePacking(const ir::Shape& shape, int axis, int64_t max_side,
                                     const Facts& facts, const Bindings& typical) {
  if (!HasAxis(shape.size(), axis)) return std::nullopt;
  std::optional<Packing> best;
  int64_t least = 0;
  for (const Scope scope : {Scope::kTextureWeight, Scope::kTextureNhwc, Scope::kTexture}) {
    const auto [height, width] = ExtentOf(shape, {scope, axis});
    if (!facts.Proves(Le(height, max_side)) || !facts.Proves(Le(width, max_side))) continue;
    const auto size = [&](const Expr& side) {
      return std::max<int64_t>(Evaluate(side, typical).value_or(0), 0);
    };
    const int64_t cost = std::abs(size(height) - size(width));
    if (best && cost >= least) continue;
    best = {scope, axis};
    least = cost;
  }
  if (best || max_side < 1) return best;
  const Packing folded = {Scope::kTextureFolded, axis, max_side};
  const auto [height, width] = ExtentOf(shape, folded);
  if (facts.Proves(Gt(height, max_side)) || facts.Proves(Gt(width, max_side))) return std::nullopt;
  return folded;
}

absl::StatusOr<HostTensor> PackTexels(const HostTensor& tensor, int axis) {
  if (!HasAxis(tensor.rank(), axis))
    return Invalid("axis ", axis, " is out of range for ", Describe(tensor));
  Dims dims = tensor.dims();
  dims[axis] = RoundUp(dims[axis], kTexelLanes) / kTexelLanes;
  dims.push_back(kTexelLanes);
  WEFT_ASSIGN_OR_RETURN(HostTensor texels, HostTensor::Zeros(tensor.dtype(), dims));
  Dims from = RowMajorStrides(tensor.dims());
  const int64_t lane_stride = std::exchange(from[axis], from[axis] * kTexelLanes);
  const Dims to = RowMajorStrides(dims);
  dims.pop_back();
  for (int64_t lane = 0; lane < std::min<int64_t>(kTexelLanes, tensor.dims()[axis]); ++lane) {
    dims[axis] = (tensor.dims()[axis] - lane - 1) / kTexelLanes + 1;
    StridedCopy(dims, tensor, {lane * lane_stride, from}, texels, {lane, to});
  }
  return texels;
}

absl::StatusOr<HostTensor> PackImage(const HostTensor& tensor, Packing packing) {
  WEFT_ASSIGN_OR_RETURN(HostTensor texels, PackTexels(tensor, packing.axis));
  if (packing.scope != Scope::kTextureFolded) return texels;
  if (packing.fold < 1) return Invalid("a fold of ", packing.fold, " texels is too short");
  const Fold fold(ir::ToShape(tensor.dims()), packing);
  const Extent extent = fold.extent();
  const int64_t columns = texels.dims()[packing.axis];
  const int64_t inner = RowMajorStrides(tensor.dims())[packing.axis];
  const int64_t width = extent.width.constant();
  const int64_t bytes = int64_t{kTexelLanes} * SizeOf(tensor.dtype());
  WEFT_ASSIGN_OR_RETURN(
      HostTensor image,
      HostTensor::Zeros(tensor.dtype(), {extent.height.constant(), width, kTexelLanes}));
  auto* to = image.mutable_data();
  for (int64_t i = 0; i < texels.size() / kTexelLanes; ++i) {
    const int64_t position =
        fold.Position(i / inner / columns * inner + i % inner, i / inner % columns, width);
    std::memcpy(to + position * bytes, texels.bytes().data() + i * bytes, bytes);
  }
  return image;
}

}  // namespace weft::texture
